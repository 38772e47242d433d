// Package cluster sends scripts to an Apache Flink session cluster. The user's own Flink plans and submits them,
// in a JVM that runs a small embedded launcher, and the cluster's REST API tells how the jobs end.
package cluster

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Installation is a copy of Flink on this machine.
type Installation struct {
	// Lib is the folder of its jars.
	Lib string
	// Version is such as 2.2.0.
	Version string

	jars []string // in the order of Flink's own class path
}

// ErrNoHome means that FLINK_HOME is not set.
var ErrNoHome = errors.New("FLINK_HOME is not set; set it to the folder of an Apache Flink 2.2 installation, of the same version as the cluster")

var distJar = regexp.MustCompile(`^flink-dist(?:_[\d.]+)?-(\d+\.\d+.*)\.jar$`)

// Find returns the installation in a folder: one of Apache's distributions, or a conda or Python environment that has Flink's libraries.
func Find(home string) (*Installation, error) {
	if home == "" {
		return nil, ErrNoHome
	}
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	for _, pattern := range []string{"lib", "pyflink/lib", "lib/python*/site-packages/pyflink/lib"} {
		dists, _ := fs.Glob(os.DirFS(home), pattern+"/flink-dist*.jar") // the pattern is sound
		for _, dist := range dists {
			if name := distJar.FindStringSubmatch(filepath.Base(dist)); name != nil {
				return open(filepath.Join(home, dist), name[1])
			}
		}
	}
	return nil, fmt.Errorf("FLINK_HOME is %s, which has no lib/flink-dist-VERSION.jar; set it to the folder of an Apache Flink installation", home)
}

func open(dist, version string) (*Installation, error) {
	in := &Installation{Lib: filepath.Dir(dist), Version: version}
	if !strings.HasPrefix(version, "2.") {
		return nil, fmt.Errorf("%s holds Flink %s, and freshet needs Flink 2", in.Lib, version)
	}
	err := fs.WalkDir(os.DirFS(in.Lib), ".", func(name string, entry fs.DirEntry, err error) error {
		if path := filepath.Join(in.Lib, name); err == nil && !entry.IsDir() && filepath.Ext(path) == ".jar" && path != dist {
			in.jars = append(in.jars, path)
		}
		return err
	})
	in.jars = append(in.jars, dist)
	return in, err
}

// Factories lists the classes, without their packages, that provide the installation's connectors and formats.
func (in *Installation) Factories() ([]string, error) {
	var classes []string
	for _, path := range in.jars {
		jar, err := zip.OpenReader(path)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		listed, err := fs.ReadFile(jar, "META-INF/services/org.apache.flink.table.factories.Factory")
		_ = jar.Close() // it is only read
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		for line := range strings.Lines(string(listed)) {
			line, _, _ = strings.Cut(line, "#")
			if line = strings.TrimSpace(line); line != "" {
				classes = append(classes, line[strings.LastIndexByte(line, '.')+1:])
			}
		}
	}
	return classes, nil
}

// folder returns the one that a variable of Flink's names, or else the installation's own.
func (in *Installation) folder(variable, name string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(filepath.Dir(in.Lib), name))
}

// confFolder returns the folder that holds config.yaml, or "" if there is none.
func (in *Installation) confFolder() string {
	folder := in.folder("FLINK_CONF_DIR", "conf")
	if _, err := os.Stat(filepath.Join(folder, "config.yaml")); err != nil {
		return ""
	}
	return folder
}

// JavaOptions returns those with which a JVM can run the installation's classes.
func (in *Installation) JavaOptions() []string {
	options := []string{"-cp", strings.Join(in.jars, string(filepath.ListSeparator))}
	for _, opened := range []string{"lang", "net", "io", "nio", "text", "time", "util", "util.concurrent", "util.concurrent.atomic", "util.concurrent.locks"} {
		options = append(options, "--add-opens=java.base/java."+opened+"=ALL-UNNAMED")
	}
	return options
}

// findJava looks where Flink's own scripts do.
func findJava() (string, error) {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java, err := exec.LookPath(filepath.Join(home, "bin", "java"))
		if err != nil {
			return "", fmt.Errorf("JAVA_HOME is %s, which has no bin/java", home)
		}
		return java, nil
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return "", errors.New("there is no java on PATH, and JAVA_HOME is not set; Flink needs Java 11 or later, of which a JRE is enough")
	}
	return java, nil
}
