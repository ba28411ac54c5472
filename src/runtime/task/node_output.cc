#include "runtime/task/node_output.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "runtime/task/bad_rows.h"

namespace inlet {

void NodeOutput::AddEdge(const Edge& edge, OutputGate& gate, SinkRunner* sink,
                         std::string error_context) {
  ports_.push_back({&edge, &gate, gate.AddProducer(), sink, std::move(error_context)});
}

// A sink checks rows before they are routed, since only this task can name their record.
Result<BatchPtr> NodeOutput::Port::Compute(const BatchPtr& rows) const {
  Result<BatchPtr> result = ApplyChain(edge->transforms, rows);
  if (!result.ok()) {
    return error_context.empty() ? result.status() : WithContext(result.status(), error_context);
  }
  if (sink != nullptr && (*result)->num_rows() > 0) ARROW_RETURN_NOT_OK(sink->Check(*result));
  return result;
}

Status NodeOutput::Port::Send(const BatchPtr& rows) const {
  if (RateLimiter* limiter = rate_limiter()) limiter->Charge(rows->num_rows());
  return gate->SendRows(rows, edge->tag);
}

Status NodeOutput::SendRows(const BatchPtr& rows, size_t table, const RowKind* kinds,
                            const RejectRow& reject) {
  for (const Port& port : ports_) {
    if (port.edge->table != table || port.gate->is_closed()) continue;
    ARROW_RETURN_NOT_OK(IsolateBadRows(
        rows, {.compute = [&](const BatchPtr& some) { return port.Compute(some); },
               .accept = [&](const BatchPtr& result, int64_t) { return port.Send(result); },
               .reject = reject,
               .kinds = kinds}));
  }
  return Status::OK();
}

void NodeOutput::SendWatermark(Watermark watermark) {
  for (const Port& port : ports_) {
    if (port.sink == nullptr) port.gate->SendWatermark(port.producer, watermark);
  }
}

void NodeOutput::SendBarrier() {
  for (const Port& port : ports_) port.gate->SendBarrier();
}

void NodeOutput::SendEnd() {
  for (const Port& port : ports_) port.gate->SendEnd(port.producer);
}

bool NodeOutput::is_available() const {
  return std::ranges::all_of(ports_, &OutputGate::is_available, &Port::gate) &&
         pause() == Duration(0);
}

Duration NodeOutput::pause() const {
  Duration longest{0};
  for (const Port& port : ports_) {
    if (const RateLimiter* limiter = port.rate_limiter()) {
      longest = std::max(longest, limiter->pause());
    }
  }
  return longest;
}

bool NodeOutput::is_closed() const {
  return std::ranges::all_of(ports_, &OutputGate::is_closed, &Port::gate);
}

NodeOutput::Mark NodeOutput::MakeMark() const {
  Mark mark;
  for (const Port& port : ports_) mark.push_back(port.gate->Mark());
  return mark;
}

bool NodeOutput::HasDelivered(const Mark& mark) const {
  return std::ranges::equal(ports_, mark, [](const Port& port, const std::vector<int64_t>& sent) {
    return port.gate->HasDelivered(sent);
  });
}

}  // namespace inlet
