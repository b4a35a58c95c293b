// Package referencetest installs the reference MCP servers and the official client, at pinned versions, for tests.
package referencetest

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

//go:embed npm/.npmrc npm/client.mjs npm/package.json npm/package-lock.json
var project embed.FS

// Install returns a folder with client.mjs and node_modules. It is in the user's cache, once for each state of npm/.
var Install = sync.OnceValues(func() (string, error) {
	source, err := fs.Sub(project, "npm")
	if err != nil {
		return "", err
	}
	lock, lockErr := fs.ReadFile(source, "package-lock.json")
	script, scriptErr := fs.ReadFile(source, "client.mjs")
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(lockErr, scriptErr, cacheErr); err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "intentd", "tools", fmt.Sprintf("mcp-reference-%.8x", sha256.Sum256(append(lock, script...))))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	staging := fmt.Sprint(dir, ".", os.Getpid())
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, source); err != nil {
		return "", err
	}
	install := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = staging
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm ci: %w (make test installs Node.js)\n%s", err, output)
	}
	if err := os.Rename(staging, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return dir, nil
})
