package container

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"path/filepath"
	"time"

	"github.com/intentd/intentd/intentd/bell"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// Service is every operation on containers. Wherever a method takes a ref, it is a name, an id, or the start of an id.
type Service struct {
	dir   string
	store *store.Store
	keys  *lineage.Keyring
	now   func() time.Time
}

// Open opens the containers in a state folder, and sets it up on first use.
func Open(ctx context.Context, dir string) (*Service, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return New(db, dir), nil
}

// New takes over an open store. The keys and the actors' files are in the state folder.
func New(db *store.Store, dir string) *Service {
	s := &Service{dir: dir, store: db, now: time.Now}
	s.keys = lineage.NewKeyring(s.keysDir())
	return s
}

// Close releases the store. Close every Holder first.
func (s *Service) Close() error { return s.store.Close() }

// Store gives access to the tables that other packages keep beside the containers.
func (s *Service) Store() *store.Store { return s.store }

// ActorDir is the folder for an actor's scratch files, output and snapshot. It goes when the container is removed.
func (s *Service) ActorDir(actorID string) string { return filepath.Join(s.actorsDir(), actorID) }

func (s *Service) actorsDir() string { return filepath.Join(s.dir, "actors") }
func (s *Service) keysDir() string   { return filepath.Join(s.dir, "keys") }
func (s *Service) bellsDir() string  { return filepath.Join(s.dir, "bells") }

// bell wakes the holder of a session.
func (s *Service) bell(session string) bell.Bell {
	return bell.Bell(filepath.Join(s.bellsDir(), session))
}

// Get finds a container.
func (s *Service) Get(ctx context.Context, ref string) (store.Container, error) {
	found, err := view(ctx, s, func(tx *store.Tx) (store.Container, error) { return tx.Find(ref) })
	found.State = found.StateAt(s.now())
	return found, err
}

func view[T any](ctx context.Context, s *Service, read func(*store.Tx) (T, error)) (value T, err error) {
	err = s.store.View(ctx, func(tx *store.Tx) error {
		value, err = read(tx)
		return err
	})
	return value, err
}

// lockRef finds a container and locks its family.
func lockRef(tx *store.Tx, ref string) (store.Container, error) {
	found, err := tx.Find(ref)
	if err != nil {
		return store.Container{}, err
	}
	return tx.Lock(found.ID)
}

// newID is random, so nothing signed for a removed container fits a later one with its name.
func newID() string {
	var id [grant.IDLength / 2]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
