// Package refine is intentd's one decision: does an action stay within what was declared? It is pure: no I/O, no clock.
//
// For a syscall, [Compile] turns an [Authority] into a [Policy], and [Policy.Refine] answers an [Access] with nil or a
// [Refusal]. Read the files in this order:
//
//   - authority.go and access.go: what was declared, and what is asked.
//   - decide*.go: the decision. Each kind of access collects the rules that cover it, and judge weighs them.
//   - explain*.go: the words for a refusal.
//   - index_*.go: how the covering rules are found at a cost that ignores their number.
//   - classes_*.go: the few classes of access that the rules can't tell apart. The kernel's tables are compiled by
//     deciding one member of each, and so is [Narrows], which compares two layers.
//
// For an operation, which is a tool call or a crossing in a Go program, [Refine] holds an [Action] against an [Intent].
// Start at action.go.
package refine
