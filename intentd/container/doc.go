// Package container keeps Intent Containers: authority that can shrink, sleep and be revoked, and never comes back.
//
// Read it in the order that authority travels:
//
//   - Commit. create.go, amend.go and revoke.go check a [Proposal] against the verified terms that current.go loads.
//     layers.go combines the two, commit.go signs and stores the new epoch, and cascade.go hands it to the delegates.
//   - Grant. register.go records an actor in the transaction that reads its epoch, so that it either gets a new epoch
//     or is waited for. issue.go signs its grants and tickets. remote.go does the same for another machine's actor.
//   - Follow. A [Holder] is the actor's end, in the files named holder. It sees the store only through a [Source], so a
//     node runs the same code. news.go answers it, and progress.go records what it tells.
//   - Wait. wait.go rings each live actor's bell, and returns once all have acknowledged. reap.go buries the dead.
//
// The other files list, verify and remove containers.
package container
