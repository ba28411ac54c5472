#include "connectors/print/print_connector.h"

#include <arrow/record_batch.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/terminal_text.h"
#include "connectors/print/row_text.h"

namespace inlet {
namespace {

const Option<std::string> kIdentifier({
    .name = "print-identifier",
    .help = "Printed before each row.",
});
const Option<bool> kStandardError({
    .name = "standard-error",
    .default_value = "false",
    .help = "Whether to print to standard error rather than standard output.",
});

struct PrintTarget {
  Fields columns;
  std::optional<std::string> identifier;
  /// Null to print nothing.
  std::FILE* stream = nullptr;
};

// `id:2> `, `id> `, `2> ` or nothing.
std::string LinePrefix(const PrintTarget& target, const WriteContext& context) {
  std::string prefix = target.identifier.value_or("");
  if (context.task_count > 1) {
    prefix += fmt::format("{}{}", prefix.empty() ? "" : ":", context.task_index + 1);
  }
  return prefix.empty() ? prefix : prefix + "> ";
}

class PrintWriter : public SinkWriter {
 public:
  PrintWriter(const PrintTarget& target, const WriteContext& context)
      : target_(target), prefix_(LinePrefix(target, context)) {}

  Status Write(const BatchPtr& batch) override {
    if (target_.stream == nullptr) return Status::OK();
    lines_.clear();
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      lines_.append(prefix_);
      AppendRowText(*batch, row, target_.columns, &lines_);
      lines_.push_back('\n');
    }
    if (WriteData(target_.stream, lines_)) return Status::OK();
    return Error("cannot print rows: {}", std::generic_category().message(errno));
  }

  Result<Json> Flush(const Barrier&) override { return Json(); }

 private:
  const PrintTarget target_;
  const std::string prefix_;
  std::string lines_;
};

class PrintSink : public Sink {
 public:
  PrintSink(std::string identity, PrintTarget target)
      : identity_(std::move(identity)), target_(std::move(target)) {}

  SinkTraits traits() const override {
    return {.identity = identity_,
            .accepts_changes = true,
            .ignores_old_rows = target_.stream == nullptr,
            .records_changes = target_.stream != nullptr};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return std::make_unique<PrintWriter>(target_, context);
  }

 private:
  const std::string identity_;
  const PrintTarget target_;
};

// These tables keep nothing, so only their names tell them apart.
std::string Identity(const Connector& connector, const TableContext& context) {
  return fmt::format("{}:{}", connector.name(), context.table.name.name.ToString());
}

class PrintConnector : public Connector {
 public:
  std::string name() const override { return "print"; }
  std::string summary() const override { return "Prints each row, as `+I[1, a]`."; }
  OptionList options() const override { return {&kIdentifier, &kStandardError}; }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    const Properties& written = context.table.definition.options;
    ARROW_RETURN_NOT_OK(CheckOptionKeys(context));
    ARROW_ASSIGN_OR_RAISE(const bool to_errors, written.Get(kStandardError));
    return std::make_shared<PrintSink>(Identity(*this, context),
                                       PrintTarget{.columns = request.columns,
                                                   .identifier = written.GetText(kIdentifier.name),
                                                   .stream = to_errors ? stderr : stdout});
  }
};

class BlackholeConnector : public Connector {
 public:
  std::string name() const override { return "blackhole"; }
  std::string summary() const override { return "Takes any row and keeps none."; }
  OptionList options() const override { return {}; }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest&) const override {
    ARROW_RETURN_NOT_OK(CheckOptionKeys(context));
    return std::make_shared<PrintSink>(Identity(*this, context), PrintTarget{});
  }
};

}  // namespace

std::unique_ptr<Connector> MakePrintConnector() { return std::make_unique<PrintConnector>(); }

std::unique_ptr<Connector> MakeBlackholeConnector() {
  return std::make_unique<BlackholeConnector>();
}

}  // namespace inlet
