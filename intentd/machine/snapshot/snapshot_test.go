package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/internal/must"
)

var shape = Shape{CPUs: 2, MemoryMiB: machine.MinMemoryMiB, Platform: [32]byte{1}}

// pages is a sparse memory, by offset.
type pages map[int64][]byte

func (p pages) WriteAt(content []byte, offset int64) (int, error) {
	for page := range slices.Chunk(content, pageSize) {
		p[offset] = bytes.Clone(page)
		offset += pageSize
	}
	return len(content), nil
}

func save(ctx context.Context, tb testing.TB, path string, content pages) (machine.Snapshot, error) {
	memory := must.Get(os.Create(filepath.Join(tb.TempDir(), "memory")))
	defer memory.Close()
	if err := memory.Truncate(shape.MemoryBytes()); err != nil {
		tb.Fatal(err)
	}
	for offset, page := range content {
		must.Get(memory.WriteAt(page, offset))
	}
	return Write(ctx, path, shape, []byte("devices"), memory)
}

func load(file []byte, digest string) (pages, []byte, error) {
	reader, err := NewReader(bytes.NewReader(file), digest)
	if err != nil {
		return nil, nil, err
	}
	memory := pages{}
	state, err := reader.Load(context.Background(), memory)
	return memory, state, err
}

func small(tb testing.TB) (file []byte, digest string) {
	saved := must.Get(save(tb.Context(), tb, filepath.Join(tb.TempDir(), "saved"), pages{pageSize: []byte("memory")}))
	return must.Get(os.ReadFile(saved.Path)), saved.Digest
}

func TestOnlyPagesThatAreNotZeroAreSavedAndTheyComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	written, want := pages{}, pages{}
	offsets := []int64{shape.MemoryBytes() - pageSize}
	for i := range int64(400) {
		offsets = append(offsets, i*pageSize, (1000+random.Int64N(2000))*pageSize)
	}
	for i, offset := range offsets {
		page := make([]byte, pageSize)
		written[offset] = page
		delete(want, offset)
		if i < 300 || random.IntN(2) == 0 {
			page[random.IntN(pageSize)], want[offset] = 1, page
		}
	}
	saved := must.Get(save(t.Context(), t, filepath.Join(t.TempDir(), "saved"), written))
	got, state, err := load(must.Get(os.ReadFile(saved.Path)), saved.Digest)
	if err != nil || string(state) != "devices" || !maps.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("got %d pages of %d, the state %q, and %v", len(got), len(want), state, err)
	}
	if mode := must.Get(os.Stat(saved.Path)).Mode(); mode != 0o600 {
		t.Errorf("the file's mode is %v", mode)
	}
}

func TestEveryChangedByteEveryOtherLengthAndAnotherFileIsRefused(t *testing.T) {
	file, digest := small(t)
	for i := range file {
		if _, _, err := load(file[:i], ""); !errors.Is(err, machine.ErrBadSnapshot) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		file[i] ^= 1
		if _, _, err := load(file, ""); !errors.Is(err, machine.ErrBadSnapshot) {
			t.Fatalf("changed at %d: %v", i, err)
		}
		file[i] ^= 1
	}
	if _, _, err := load(append(file, 0), ""); !errors.Is(err, machine.ErrBadSnapshot) {
		t.Errorf("one byte longer: %v", err)
	}
	other := must.Get(save(t.Context(), t, filepath.Join(t.TempDir(), "other"), nil))
	if _, _, err := load(file, other.Digest); !errors.Is(err, machine.ErrBadSnapshot) {
		t.Errorf("a whole snapshot, but another: %v", err)
	}
	if _, _, err := load(file, digest); err != nil {
		t.Error(err)
	}
}

func TestRunsMustLieInsideTheMemory(t *testing.T) {
	file, _ := small(t)
	size := uint64(shape.MemoryBytes())
	for r, valid := range map[run]bool{
		{size - maxRunLength, maxRunLength}: true,
		{size - 1, 2}:                       false,
		{0, maxRunLength + 1}:               false,
		{math.MaxUint64, 2}:                 false,
	} {
		crafted := must.Get(binary.Append(slices.Clone(file[:binary.Size(header{})+len("devices")]), order, r))
		crafted = append(crafted, make([]byte, int(r.Length)+binary.Size(r))...)
		checksum := newChecksum()
		must.Get(checksum.Write(crafted))
		if _, _, err := load(order.AppendUint32(crafted, checksum.Sum32()), ""); (err == nil) != valid {
			t.Errorf("%+v: %v", r, err)
		}
	}
}

func TestAFailedWriteKeepsTheOldFileAndOnlyAbandonedOnesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "saved")
	for name, age := range map[string]time.Duration{"saved": time.Hour, ".saved1": time.Hour, ".saved2": 0, ".saved.notes": time.Hour} {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.WriteFile(name, []byte("old"), 0o600), os.Chtimes(name, time.Time{}, time.Now().Add(-age))); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := save(ctx, t, path, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	want := []string{dir + "/.saved.notes", dir + "/.saved2", path}
	if left := must.Get(filepath.Glob(dir + "/*")); !slices.Equal(left, want) || string(must.Get(os.ReadFile(path))) != "old" {
		t.Errorf("the folder holds %v", left)
	}
}

// A file is either refused as a bad snapshot or loads inside the memory that it declares.
func FuzzLoad(f *testing.F) {
	file, _ := small(f)
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		memory, _, err := load(file, "")
		if err != nil && !errors.Is(err, machine.ErrBadSnapshot) {
			t.Fatal(err)
		}
		for offset, page := range memory {
			if size := must.Get(NewReader(bytes.NewReader(file), "")).Shape.MemoryBytes(); offset < 0 || offset+int64(len(page)) > size {
				t.Fatalf("wrote at %d of %d", offset, size)
			}
		}
	})
}
