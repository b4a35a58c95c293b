// Package lineage commits a container's terms to a Merkle root, and signs the chain of its transitions.
//
// A [Transition] signs two things. One is the digest of an [Outline], which names the terms' [Parts] by their digests,
// and so covers every byte as it is stored. The other is the root, which stands for meaning alone, and ignores order,
// spelling, lines, file names, the baseline and the instant of expiry.
package lineage
