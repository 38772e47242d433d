package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/filetable"
	"github.com/freshet-sql/freshet/internal/types"
)

// localPath returns the table's path, and whether that is on this machine.
func (u use) localPath() (string, bool) {
	path := u.options["path"]
	if rest, ok := strings.CutPrefix(path, "file:"); ok {
		return strings.TrimPrefix(rest, "//"), true
	}
	scheme, _, isURL := strings.Cut(path, "://")
	return path, !isURL || strings.Contains(scheme, "/")
}

func (u use) checkFiles() {
	const shared = "a place that every machine of the cluster can reach"
	path, local := u.localPath()
	at := u.at("path")
	if local {
		info, err := os.Stat(path)
		switch visible := err == nil; {
		case path == "":
			return
		case path == "-" || visible && !info.IsDir() && !info.Mode().IsRegular():
			u.block(at, "a job on a cluster has no standard streams or pipes", "use files in "+shared)
			return
		case !visible && !u.writing && strings.ContainsAny(path, "*?["):
			u.block(at, "Flink takes no pattern as a path", "name the folder, and choose its files with 'source.path.regex-pattern'")
		case !filepath.IsAbs(path) && !strings.HasPrefix(path, "/"):
			u.block(at, "each of Flink's processes would look for a relative path in its own folder", "write the absolute path of "+shared)
		case u.Remote:
			u.warn(at, "each machine of the cluster takes this path as its own", "make sure that it is "+shared)
		}
	}
	if u.writing {
		return
	}
	if key := "source.monitor-interval"; u.options[key] != "" {
		u.warn(u.at(key), "Flink reads each new file once, and does not follow it as it grows", "move a file into the folder only when it is whole")
	}
	if header := strings.ToLower(u.options["csv.header"]); u.options["format"] == "csv" && (header == "" || header == "auto") {
		u.checkHeader(local)
	}
}

// checkHeader looks at the top of the files, if they are here.
func (u use) checkHeader(local bool) {
	var stored []changelog.Field
	for _, column := range u.table.Readable() {
		if column.Metadata == "" && !slices.Contains(u.table.PartitionedBy, column.Name.Text) {
			stored = append(stored, changelog.Field{Name: column.Name.Text, Type: column.Type})
		}
	}
	const remedy = "use files without a header, whose columns are in the table's order"
	at := u.at("path")
	if !local {
		u.warn(at, "these files cannot be seen from here, and Flink would read a header in them as a row", remedy+"; 'csv.header' = 'false' says so")
		return
	}
	// Files that cannot be read may be written by an earlier job, or lie only on the cluster.
	switch found, _ := filetable.HasHeader(u.ctx, u.options, stored); {
	case !found:
	case strings.EqualFold(u.options["csv.ignore-parse-errors"], "true"):
		u.warn(at, "a file has a header, which Flink takes for a row with errors", remedy)
	case !slices.ContainsFunc(stored, func(field changelog.Field) bool { return !types.IsText(field.Type) }):
		u.warn(at, "a file has a header, which Flink reads as one more row", remedy)
	default:
		u.block(at, "a file has a header, which Flink would fail to read as a row", remedy)
	}
}
