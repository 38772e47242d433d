//go:build unix

package testserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/freshet-sql/freshet/internal/flink/cluster"
)

// flinkVersion is the one that is installed if FLINK_HOME names none.
const flinkVersion = "2.2.0"

// Flink returns the installation in FLINK_HOME, or else one from conda-forge.
func Flink() (*cluster.Installation, error) {
	home := os.Getenv("FLINK_HOME")
	if home == "" {
		var err error
		if home, err = unpack("apache-flink-libraries", flinkVersion); err != nil {
			return nil, fmt.Errorf("FLINK_HOME is not set, and Flink could not be installed from conda-forge: %w", err)
		}
	}
	return cluster.Find(home)
}

// JavaHome returns the folder of a JDK.
func JavaHome() (string, error) {
	javac, err := Program{Name: "javac", Package: "openjdk", Version: "17.*"}.Find()
	return filepath.Dir(filepath.Dir(javac)), err
}

// FlinkCluster is a session cluster: the job manager, whose port is that of its REST API, and then the task managers.
type FlinkCluster []*Server

// StartFlink starts a cluster whose task managers have one slot each. They may still be registering when it returns.
func StartFlink(flink *cluster.Installation, taskManagers int) (FlinkCluster, error) {
	javaHome, err := JavaHome()
	if err != nil {
		return nil, err
	}
	rpcPort, err := FreePort()
	if err != nil {
		return nil, err
	}
	process := func(class, portKey string) Config {
		return Config{
			Prepare: func(string) []string { return []string{"touch", "config.yaml"} },
			Command: func(dir string, port int) []string {
				line := slices.Concat([]string{filepath.Join(javaHome, "bin", "java")}, flink.JavaOptions(), []string{
					"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + dir,
					"org.apache.flink.runtime." + class, "--configDir", dir,
				})
				for _, setting := range append(flinkSettings(), "jobmanager.rpc.port="+strconv.Itoa(rpcPort), portKey+"="+strconv.Itoa(port)) {
					line = append(line, "-D", setting)
				}
				return line
			},
		}
	}
	servers, failures := make(FlinkCluster, 1+taskManagers), make([]error, 1+taskManagers)
	var starting sync.WaitGroup
	for i := range servers {
		config := process("taskexecutor.TaskManagerRunner", "taskmanager.rpc.port")
		if i == 0 {
			config = process("entrypoint.StandaloneSessionClusterEntrypoint", "rest.port")
		}
		starting.Go(func() { servers[i], failures[i] = Start(config) })
	}
	starting.Wait()
	if err := errors.Join(failures...); err != nil {
		return nil, errors.Join(err, servers.Close())
	}
	return servers, nil
}

// flinkSettings keeps every port on loopback, and gives the sizes that Flink's own scripts would work out.
func flinkSettings() (settings []string) {
	for _, key := range []string{"rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"} {
		settings = append(settings, key+"=127.0.0.1")
	}
	for _, part := range []string{"framework.heap.size", "framework.off-heap.size", "task.heap.size", "managed.size", "jvm-metaspace.size"} {
		settings = append(settings, "taskmanager.memory."+part+"=128m")
	}
	for _, part := range []string{"task.off-heap.size", "network.min", "network.max", "jvm-overhead.min", "jvm-overhead.max"} {
		settings = append(settings, "taskmanager.memory."+part+"=64m")
	}
	return append(settings, "taskmanager.cpu.cores=1", "taskmanager.numberOfTaskSlots=1", "cluster.registration.error-delay=500ms", "web.refresh-interval=200ms")
}

// Close ends the cluster.
func (c FlinkCluster) Close() (err error) {
	for _, server := range c {
		if server != nil {
			err = errors.Join(err, server.Close())
		}
	}
	return err
}
