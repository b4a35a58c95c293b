// Package view says what the guest sees at each path, and finds it on the host without following any link.
//
// Seeing is not reading: what may be done with a visible file is the policy's decision.
package view

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/refine"
)

// Config describes what stays the same for an actor's life.
type Config struct {
	// Scratch is a folder of the actor's own. It holds mount points, generated files and the guest's private
	// files beside shared ones.
	Scratch string
	// Image, if set, is an unpacked image that is the root, in place of the host's system folders.
	Image string
	// Layer is a folder of the actor's own, for its changes to the image.
	Layer string
	// Generated has the contents of files in /etc, by name. They hide the host's.
	Generated map[string][]byte
}

// State is what a view has learned, and must still know after a suspend.
type State struct {
	// Mounts lists every mount planned so far. None is ever taken back.
	Mounts []mounts.Mount
	// Revealed has the paths in /etc that the root's links have led to.
	Revealed map[string]bool
	// Hidden has the image's paths that were removed or replaced, and Origins the layer's files that are copies.
	Hidden  map[string]bool
	Origins map[Birth]Origin
}

// View is not safe for concurrent use.
type View struct {
	config Config
	state  State
	layout *layout
	pinned map[string]bool
	// mounted has State.Mounts by path.
	mounted map[string]mounts.Mount

	host, root, scratch *os.File
	// layer is nil without an image. written has the rules' paths that the image may be changed at.
	layer   *os.File
	written []refine.Path
}

// New prepares the scratch folder. The state is zero for a new guest.
func New(config Config, authority refine.Authority, state State) (*View, error) {
	if state.Revealed == nil {
		state.Revealed = map[string]bool{}
	}
	v := &View{config: config, state: state, pinned: map[string]bool{}, mounted: map[string]mounts.Mount{}}
	for _, mount := range state.Mounts {
		v.mounted[mount.Path] = mount
	}
	err := os.MkdirAll(config.Scratch, 0o700)
	if err == nil {
		var errs [3]error
		v.host, errs[0] = openTop("/")
		v.root, errs[1] = openTop(path.Join(config.Image, "/"))
		v.scratch, errs[2] = openTop(config.Scratch)
		err = errors.Join(errs[:]...)
	}
	if err == nil && config.Image != "" {
		err = v.openLayer()
	}
	if err == nil {
		err = v.generate()
	}
	if err == nil {
		_, err = v.Update(authority)
	}
	if err != nil {
		v.Close()
		return nil, fmt.Errorf("prepare the guest's files: %w", err)
	}
	return v, nil
}

// Update follows a new authority, and reports whether that changes what is seen.
func (v *View) Update(authority refine.Authority) (bool, error) {
	claims, written := claimsOf(v.config, authority), v.writtenInImage(authority)
	if v.layout != nil && slices.Equal(v.layout.claims, claims) && slices.Equal(v.written, written) {
		return false, nil
	}
	v.layout, v.written = newLayout(claims), written
	for _, folder := range append(mounts.KernelFolders(), authority.Baseline.Private...) {
		if err := v.makeScratchFolder(folder); err != nil {
			return true, err
		}
	}
	v.planMounts()
	return true, nil
}

// State returns the view's own state, not a copy.
func (v *View) State() State { return v.state }

// Pinned reports whether a path is or leads to a mount point, which the guest loses if it drops the name.
func (v *View) Pinned(name string) bool { return v.pinned[name] }

// Close releases the view's descriptors.
func (v *View) Close() {
	for _, top := range []*os.File{v.host, v.root, v.scratch, v.layer} {
		_ = top.Close()
	}
}
