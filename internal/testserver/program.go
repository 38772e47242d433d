//go:build unix

package testserver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// Program is a server's executable, and where to get it.
type Program struct {
	Name string
	// Elsewhere is a pattern for the folders outside PATH in which systems put it.
	Elsewhere string
	// Package and Version name it on conda-forge. Version is a pattern such as "8.*", or empty for any.
	Package, Version string
}

// Find returns the path of the program. If the machine does not have it, Find installs it in the user's cache folder.
func (p Program) Find() (string, error) {
	if path, err := exec.LookPath(p.Name); err == nil {
		// Its companions lie beside the program itself, not beside a link to it.
		return filepath.EvalSymlinks(path)
	}
	if p.Elsewhere != "" {
		if paths, _ := filepath.Glob(filepath.Join(p.Elsewhere, p.Name)); len(paths) > 0 {
			return slices.Max(paths), nil
		}
	}
	path, err := p.install()
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH, and the conda-forge package %s could not be installed: %w", p.Name, p.Package, err)
	}
	return path, nil
}

func (p Program) install() (string, error) {
	prefix, err := install(p.Package, p.Version)
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", p.Name), nil
}

// unpack puts a conda-forge package in the user's cache folder, without those that it depends on, and returns its folder.
func unpack(name, version string) (string, error) { return install(name, version, "--no-deps") }

func install(name, version string, flags ...string) (string, error) {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return "", err
	}
	tools, err := toolsFolder()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(tools, name)
	// The tests of several packages run at once.
	lock, err := os.Create(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}

	complete := filepath.Join(prefix, "complete")
	if _, err := os.Stat(complete); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", name + "=" + cmp.Or(version, "*")}, flags...)
	if _, err := run(exec.Command(micromamba, args...)); err != nil {
		return "", err
	}
	return prefix, os.WriteFile(complete, nil, 0o644)
}

// toolsFolder makes the folder for installed programs. Root's home is closed to the
// account that runs its servers, so root uses the system's cache.
func toolsFolder() (string, error) {
	cache := "/var/cache"
	if os.Geteuid() != 0 {
		var err error
		if cache, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	tools := filepath.Join(cache, "freshet-test-servers")
	return tools, os.MkdirAll(tools, 0o755)
}

// run returns what a command prints, and puts that in its error too.
func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%s: %w\n%s", cmd.Path, err, output)
	}
	return string(output), err
}
