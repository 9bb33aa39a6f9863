// The pulses that the host has sent ahead, and which gates they hold open.
#pragma once

#include "messages.h"
#include "pins.h"

const uint32_t REPEAT_REPORT_US = 50000;
const int32_t SOON_US = 1500;  // a sleep lasts until the next timer tick, 1024 us at most

struct Now {
  uint32_t clock_us, count;
};

class Pulses {
 public:
  bool edge_soon = false;

  // False if there is no slot for it.
  bool set(const SetPulse &asked, Now now) {
    Slot *slot = find(asked.pulse);
    if (!slot) {
      if (used_ == SLOTS) return false;
      slot = &slots_[used_++];
      *slot = {asked, WAITING, FIRED, 0, 0, 0};
    }
    if (slot->state == FINISHED) return true;  // it has had its turn, so a repeat cannot fire it again
    if (slot->state == OPEN && asked.open_at == asked.close_at) return true;  // shutting now would hit the animal

    const bool valid = asked.channel < CHANNELS && asked.channel == slot->asked.channel &&
                       int32_t(asked.close_at - asked.open_at) >= 0;
    if (valid) {
      slot->asked = asked;
      slot->stamp_us = now.clock_us;
    }
    if (slot->state == OPEN) return true;
    if (!valid) {
      finish(*slot, INVALID, now);
    } else if (asked.open_at == asked.close_at) {
      finish(*slot, WITHDRAWN, now);
    } else if (until(*slot, asked.open_at, now) < 0) {
      finish(*slot, STALE, now);
    }
    return true;
  }

  void forget(uint16_t pulse) {
    Slot *slot = find(pulse);
    if (slot && slot->state != OPEN) *slot = slots_[--used_];
  }

  void clear() { used_ = 0; }

  // Returns a bit for each gate that is to be open. An interlock lets an open gate finish, and a stop does not.
  uint32_t advance(Now now, bool may_open, bool may_stay_open) {
    uint32_t open = 0;
    edge_soon = false;
    for (Slot *slot = slots_; slot < slots_ + used_; slot++) {
      if (slot->state == FINISHED) continue;
      const bool lapsed = now.clock_us - slot->stamp_us > LONGEST_OPEN_US;
      const int32_t left = until(*slot, slot->state == OPEN ? slot->asked.close_at : slot->asked.open_at, now);
      edge_soon |= !slot->asked.by_count && left < SOON_US;
      if (slot->state == OPEN) {
        if (left <= 0 || lapsed || !may_stay_open) finish(*slot, left <= 0 ? FIRED : CUT_SHORT, now);
      } else if (lapsed || !may_open) {
        finish(*slot, lapsed ? STALE : BLOCKED, now);
      } else if (left <= 0) {
        slot->state = OPEN;
        slot->opened_us = now.clock_us;
      }
      if (slot->state == OPEN) open |= 1UL << slot->asked.channel;
    }
    return open;
  }

  // The report that has waited longest, if any is due.
  bool nextReport(Now now, Done &report) {
    Slot *due = nullptr;
    uint32_t longest_us = REPEAT_REPORT_US - 1;
    for (Slot *slot = slots_; slot < slots_ + used_; slot++) {
      if (slot->state != FINISHED || now.clock_us - slot->stamp_us <= longest_us) continue;
      longest_us = now.clock_us - slot->stamp_us;
      due = slot;
    }
    if (!due) return false;
    due->stamp_us = now.clock_us;
    report = {due->asked.pulse, due->outcome, due->opened_us, due->closed_us};
    return true;
  }

 private:
  enum State : uint8_t { WAITING, OPEN, FINISHED };

  struct Slot {
    SetPulse asked;
    State state;
    Outcome outcome;
    uint32_t stamp_us;  // when it was last asked for or, once finished, reported
    uint32_t opened_us, closed_us;
  };

  Slot slots_[SLOTS];
  uint8_t used_ = 0;

  Slot *find(uint16_t pulse) {
    for (Slot *slot = slots_; slot < slots_ + used_; slot++) {
      if (slot->asked.pulse == pulse) return slot;
    }
    return nullptr;
  }

  // Signed, so that it holds when the clock or the count wraps.
  static int32_t until(const Slot &slot, uint32_t at, Now now) {
    return at - (slot.asked.by_count ? now.count : now.clock_us);
  }

  static void finish(Slot &slot, Outcome outcome, Now now) {
    if (slot.state == OPEN) slot.closed_us = now.clock_us;
    slot.state = FINISHED;
    slot.outcome = outcome;
    slot.stamp_us = now.clock_us - REPEAT_REPORT_US;
  }
};
