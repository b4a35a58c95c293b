package actor

import (
	"errors"
	"fmt"
	"os"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

// A suspended actor's files.
const (
	snapshotFile = "snapshot"
	sharesFile   = "shares"
	inputFile    = "input"
)

// manifest is what the authority signs of a suspended actor. Its digests let no other files stand in for these.
type manifest struct {
	Version  int // the guest's wire.Version
	Setup    setup
	Snapshot string
	Shares   grant.Digest
	Input    grant.Digest
}

func decodeManifest(encoded []byte) (kept manifest, err error) {
	if err := grant.Unmarshal(encoded, &kept); err != nil || kept.Version != wire.Version {
		return kept, errors.New("a later version of intentd suspended this actor: resume it with that version, or stop it")
	}
	return kept, nil
}

func (a *actor) keep(name string, content []byte) (grant.Digest, error) {
	file, err := os.OpenFile(a.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return grant.Digest{}, err
	}
	_, err = file.Write(content)
	return grant.Sum(content), errors.Join(err, file.Sync(), file.Close())
}

func (a *actor) recall(name string, signed grant.Digest) ([]byte, error) {
	content, err := os.ReadFile(a.path(name))
	if err == nil && grant.Sum(content) != signed {
		err = errors.New("it isn't the one that was signed when the actor was last suspended")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", machine.ErrBadSnapshot, err)
	}
	return content, nil
}

func (a *actor) discardSnapshot() {
	for _, name := range []string{snapshotFile, sharesFile, inputFile} {
		_ = os.Remove(a.path(name)) // what stays is never restored, and goes with the actor's other files
	}
}
