// The JSON functions' clauses. expression.h gives the arguments that they become.
#include <algorithm>

#include "sql/grammar.h"

namespace inlet::sql {
namespace {

struct Behaviour {
  std::string_view name = "NULL";
  ExprPtr default_value;
};

struct Behaviours {
  Behaviour on_empty;
  Behaviour on_error;
};

void ParseDocumentAndPath(TokenStream& in, Expr& call) {
  call.args = {ParseExpr(in)};
  in.Expect(",");
  call.args.push_back(ParseExpr(in));
}

void ParseReturning(TokenStream& in, Expr& call) {
  if (in.Accept("RETURNING")) call.type = ParseDataType(in);
}

Behaviours ParseBehaviours(TokenStream& in, TokenStream::Phrases names) {
  Behaviours behaviours;
  for (std::string_view name; !(name = in.AcceptAny(names)).empty();) {
    Behaviour behaviour{name, name == "DEFAULT" ? ParseExpr(in) : nullptr};
    const bool on_empty = in.ExpectAny({"ON EMPTY", "ON ERROR"}) == "ON EMPTY";
    (on_empty ? behaviours.on_empty : behaviours.on_error) = std::move(behaviour);
  }
  return behaviours;
}

void ParseJsonExists(TokenStream& in, Expr& call) {
  ParseDocumentAndPath(in, call);
  const size_t start = in.position();
  const std::string_view on_error = in.AcceptAny({"TRUE", "FALSE", "UNKNOWN", "ERROR"});
  if (!on_error.empty()) in.Expect("ON ERROR");
  call.args.push_back(MakeSymbol(in, start, on_error.empty() ? "FALSE" : on_error));
}

void ParseJsonValue(TokenStream& in, Expr& call) {
  ParseDocumentAndPath(in, call);
  ParseReturning(in, call);
  const size_t start = in.position();
  const auto [on_empty, on_error] = ParseBehaviours(in, {"NULL", "ERROR", "DEFAULT"});
  for (const Behaviour& behaviour : {on_empty, on_error}) {
    call.args.push_back(MakeSymbol(in, start, behaviour.name));
    call.args.push_back(behaviour.default_value ? behaviour.default_value
                                                : MakeExpr(in, start, {}));
  }
}

std::string_view ParseWrapper(TokenStream& in) {
  const std::string_view phrase =
      in.AcceptAny({"WITHOUT", "WITH CONDITIONAL", "WITH UNCONDITIONAL", "WITH"});
  if (phrase.empty()) return "WITHOUT";
  in.Accept("ARRAY");
  in.Expect("WRAPPER");
  return phrase == "WITH" ? "UNCONDITIONAL" : phrase.substr(phrase.find(' ') + 1);
}

void ParseJsonQuery(TokenStream& in, Expr& call) {
  ParseDocumentAndPath(in, call);
  ParseReturning(in, call);
  const size_t start = in.position();
  call.args.push_back(MakeSymbol(in, start, ParseWrapper(in)));
  const auto [on_empty, on_error] =
      ParseBehaviours(in, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"});
  for (const Behaviour& behaviour : {on_empty, on_error}) {
    std::string symbol(behaviour.name);
    std::ranges::replace(symbol, ' ', '_');
    call.args.push_back(MakeSymbol(in, start, symbol));
  }
}

ExprPtr ParseJsonOperand(TokenStream& in) {
  ExprPtr value = ParseExpr(in);
  in.RefuseAny({"FORMAT JSON"});
  return value;
}

void ParseJsonConstructor(TokenStream& in, Expr& call, bool is_object) {
  const size_t start = in.position();
  if (!in.At(")") && !in.At("NULL ON") && !in.At("ABSENT ON")) {
    do {
      if (is_object) {
        if (!in.Peek(1).Is("VALUE") && !in.Peek(1).Is(":")) in.Accept("KEY");
        call.args.push_back(ParseExpr(in));
        in.ExpectAny({"VALUE", ":"});
      }
      call.args.push_back(ParseJsonOperand(in));
    } while (in.Accept(","));
  }
  std::string_view on_null = in.AcceptAny({"NULL", "ABSENT"});
  if (on_null.empty()) {
    on_null = is_object ? "NULL" : "ABSENT";
  } else {
    in.Expect("ON NULL");
  }
  call.args.insert(call.args.begin(), MakeSymbol(in, start, on_null));
}

}  // namespace

bool ParseJsonArguments(TokenStream& in, Expr& call) {
  if (call.text == "JSON_EXISTS") {
    ParseJsonExists(in, call);
  } else if (call.text == "JSON_VALUE") {
    ParseJsonValue(in, call);
  } else if (call.text == "JSON_QUERY") {
    ParseJsonQuery(in, call);
  } else if (call.text == "JSON_OBJECT" || call.text == "JSON_OBJECTAGG") {
    ParseJsonConstructor(in, call, /*is_object=*/true);
  } else if (call.text == "JSON_ARRAY" || call.text == "JSON_ARRAYAGG") {
    ParseJsonConstructor(in, call, /*is_object=*/false);
  } else {
    return false;
  }
  return true;
}

}  // namespace inlet::sql
