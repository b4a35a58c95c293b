// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Telling kap-bind what exceeded the tables. Repeats are counted, not sent, and nothing here ever waits.
#pragma once

#include "igroup.h"
#include "tables.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, EVENT_BUFFER);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MERGED_EVENTS);
	__type(key, u64);
	__type(value, u64);
} repeats SEC(".maps");

// Hooks that report run in task context and aren't preempted, so one draft a CPU is enough.
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct kap_event);
} drafts SEC(".maps");

u64 dropped;
// The workload can't know it, so can't make one event pass for a repeat of another.
u64 event_seed;

#define EVENT_HEAD __builtin_offsetof(struct kap_event, text)
#define EVENT_IDENTITY __builtin_offsetof(struct kap_event, epoch)

static __always_inline struct kap_event *draft(void)
{
	u32 only = 0;

	return bpf_map_lookup_elem(&drafts, &only);
}

static __always_inline struct kap_event *new_draft(enum kap_key key)
{
	struct kap_event *event = draft();

	if (event) {
		__builtin_memset(event, 0, EVENT_HEAD);
		event->epoch = igroup.epoch;
		event->key = key;
	}
	return event;
}

static __always_inline u64 event_size(const struct kap_event *event)
{
	u64 text = (u64)event->length[0] + event->length[1];

	return EVENT_HEAD + (text > 2 * EVENT_PATH ? 2 * EVENT_PATH : text);
}

static __always_inline u64 event_id(struct kap_event *event, u64 size)
{
	u64 id = event_seed;

	for (u64 at = EVENT_IDENTITY + (u64)zero; at < size && may_loop; at += 8) {
		u64 word = *(u64 *)((u8 *)event + at);

		if (size - at < 8)
			word <<= 64 - 8 * (size - at);
		id = (id ^ word) * 0x9e3779b97f4a7c15;
		id ^= id >> 29;
	}
	return id;
}

// send_draft reports this CPU's draft.
__noinline int send_draft(void)
{
	struct kap_event *event = draft();
	u64 none = 0, size, *count;

	if (!event)
		return 0;
	size = event_size(event);
	event->id = event_id(event, size);
	count = bpf_map_lookup_elem(&repeats, &event->id);
	if (count) {
		__sync_fetch_and_add(count, 1);
		return 0;
	}

	event->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_get_current_comm(event->comm, sizeof(event->comm));
	event->merging = !bpf_map_update_elem(&repeats, &event->id, &none, BPF_NOEXIST);
	if (bpf_ringbuf_output(&events, event, size, 0)) {
		if (event->merging)
			bpf_map_delete_elem(&repeats, &event->id);
		__sync_fetch_and_add(&dropped, 1);
	}
	return 0;
}

static __always_inline int verdict_on_excess(void)
{
	return igroup.record ? 0 : -EACCES;
}

// exceeded reports the draft, and returns what the hook should.
static __always_inline int exceeded(void)
{
	send_draft();
	return verdict_on_excess();
}

__noinline int describe_word(u32 key, u32 word)
{
	struct kap_event *event = new_draft(key);

	if (event)
		event->word = word;
	return 0;
}

static __always_inline int decide_word(enum kap_key key, enum kap_word word)
{
	if (word_allowed(key, word))
		return 0;
	describe_word(key, word);
	return exceeded();
}

static __always_inline int bar(enum kap_key key, enum kap_barred what)
{
	describe_word(key, what);
	send_draft();
	return -EACCES;
}
