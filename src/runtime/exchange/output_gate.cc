#include "runtime/exchange/output_gate.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <utility>

namespace inlet {

OutputGate::OutputGate(ChannelEnd end, std::unique_ptr<Router> router, size_t credits,
                       MemoryReservation& in_flight)
    : end_(std::move(end)),
      router_(std::move(router)),
      credits_(credits),
      in_flight_(in_flight),
      channels_(end_.peers.count) {}

size_t OutputGate::AddProducer() {
  ++producer_count_;
  return valve_.AddInput();
}

Status OutputGate::SendRows(const BatchPtr& batch, RowTag tag) {
  std::vector<BatchPtr> shares(channels_.size(), batch);
  if (router_) {
    ARROW_ASSIGN_OR_RAISE(shares, router_->Route(batch));
  }
  for (int channel = 0; channel < std::ssize(shares); ++channel) {
    const BatchPtr& share = shares[channel];
    if (share && share->num_rows() > 0) SendToChannel(channel, share, tag);
  }
  return Status::OK();
}

void OutputGate::SendToChannel(int channel, const BatchPtr& batch, RowTag tag) {
  Channel& state = channels_[channel];
  if (state.is_closed) return;
  const int64_t bytes = arrow::util::TotalBufferSize(*batch);
  state.unacknowledged.push_back(bytes);
  ++state.sent;
  in_flight_.Resize(in_flight_.bytes() + bytes);
  end_.Send(channel, Rows{batch, tag});
}

void OutputGate::SendEvent(int receiver, WorkerEvent event) const {
  end_.Send(receiver - end_.peers.first, std::move(event));
}

void OutputGate::SendToAll(const StreamElement& element) const {
  for (int channel = 0; channel < end_.peers.count; ++channel) end_.Send(channel, element);
}

void OutputGate::SendWatermark(size_t producer, Watermark watermark) {
  valve_.Set(producer, watermark);
  if (const std::optional<Watermark> combined = valve_.Advance()) SendToAll(*combined);
}

void OutputGate::SendBarrier() {
  ++barrier_count_;
  SendBarrierIfDue();
}

void OutputGate::SendBarrierIfDue() {
  if (barrier_count_ == 0 || barrier_count_ + ended_count_ < producer_count_) return;
  barrier_count_ = 0;
  SendToAll(CheckpointBarrier{});
}

void OutputGate::SendEnd(size_t producer) {
  valve_.Remove(producer);
  if (const std::optional<Watermark> combined = valve_.Advance()) SendToAll(*combined);
  if (++ended_count_ == producer_count_) SendToAll(EndOfInput{});
  SendBarrierIfDue();
}

void OutputGate::ReleaseOldest(Channel& channel) {
  in_flight_.Resize(in_flight_.bytes() - channel.unacknowledged.front());
  channel.unacknowledged.pop_front();
}

void OutputGate::OnCredit(int receiver) {
  Channel& channel = channels_[receiver - end_.peers.first];
  if (!channel.is_closed) ReleaseOldest(channel);
}

void OutputGate::OnClose(int receiver) {
  Channel& channel = channels_[receiver - end_.peers.first];
  while (!channel.unacknowledged.empty()) ReleaseOldest(channel);
  channel.is_closed = true;
  ++closed_count_;
}

bool OutputGate::is_available() const {
  size_t most_under_way = 0;
  for (const Channel& channel : channels_) {
    most_under_way = std::max(most_under_way, channel.unacknowledged.size());
  }
  if (most_under_way == 0) return true;
  return most_under_way < credits_ && in_flight_.bytes() <= in_flight_.allowance();
}

std::vector<int64_t> OutputGate::Mark() const {
  std::vector<int64_t> mark;
  for (const Channel& channel : channels_) mark.push_back(channel.sent);
  return mark;
}

bool OutputGate::HasDelivered(const std::vector<int64_t>& mark) const {
  return std::ranges::equal(channels_, mark, [](const Channel& channel, int64_t marked) {
    return channel.sent - std::ssize(channel.unacknowledged) >= marked;
  });
}

}  // namespace inlet
