package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/image"
	"github.com/intentd/intentd/intentd/image/pull"
	"github.com/intentd/intentd/intentd/resolve"
)

// imageFlag adds --image, which is pulled into the request before the command runs.
func imageFlag(cmd *cobra.Command, request *resolve.Request) *resolve.Request {
	reference := cmd.Flags().String("image", "", "use an OCI `IMAGE` as the guest's root: a reference, a layout, an archive or an id")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flag("image").Changed {
			request.Image, err = getImage(cmd, *reference, false)
		}
		return err
	}
	return request
}

// getImage holds the image for as long as the command runs.
func getImage(cmd *cobra.Command, reference string, refresh bool) (id string, err error) {
	cache, err := image.UserCache()
	if err != nil {
		return "", err
	}
	puller := pull.Puller{Cache: cache, Refresh: refresh, Progress: cmd.ErrOrStderr(), Terminal: term.IsTerminal(int(os.Stderr.Fd()))}
	id, release, err := puller.Get(cmd.Context(), reference)
	if err == nil {
		cobra.OnFinalize(release)
	}
	return id, err
}

// inheritImage has a file resolved in a container's image. A server's container needs --image.
func inheritImage(ctx context.Context, containers container.Operations, ref string, request *resolve.Request) *resolve.Request {
	if local, is := containers.(*container.Service); is && request.Image == "" {
		request.Image, _ = local.Image(ctx, ref) // The operation itself says what is wrong with the container.
	}
	return request
}

// pruneImages leaves a server's cache to a prune on that machine.
func pruneImages(ctx context.Context, containers container.Operations) (removed []string, err error) {
	local, is := containers.(*container.Service)
	cache, err := image.UserCache()
	if !is || err != nil {
		return nil, err
	}
	return cache.Prune(func() (map[string]bool, error) { return local.Images(ctx) })
}
