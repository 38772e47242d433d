package function

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/javatime"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func timeTexts() section {
	return section{title: "Times as text and numbers", signatures: []signature{
		{"DATE_FORMAT", "@(timestamp, pattern:string)", "STRING", bindDateFormat, "Writes by a DateTimeFormatter pattern."},
		{"DATE_FORMAT", "@(string, pattern:string)", "STRING", withPattern(javatime.Legacy, reformat),
			"Reads `" + defaultPattern + "`, or gives NULL, and writes by a SimpleDateFormat pattern."},
		{"TO_DATE", "@(string)", "DATE", rowwise(pure, toDate), "Reads as CAST does, or gives NULL."},
		{"TO_DATE", "@(string, pattern:string)", "DATE", withPattern(javatime.Legacy, toDateBy), "Reads by a SimpleDateFormat pattern, or gives NULL."},
		{"TO_TIMESTAMP", "@(string)", "TIMESTAMP(3)", rowwise(pure, toTimestamp), "Reads as CAST does, or gives NULL."},
		{"TO_TIMESTAMP", "@(string, pattern:string)", "TIMESTAMP(3)", withPattern(javatime.Modern, toTimestampBy),
			"Reads by a DateTimeFormatter pattern, failing that as `yyyy-M-d[ H:m:s[.f]]`, or gives NULL. An offset in the text is ignored."},
		{"TO_TIMESTAMP_LTZ", "@(numeric[, precision:integer])", "TIMESTAMP_LTZ(3)", bindFromEpoch,
			"From milliseconds since 1970, or from seconds if the precision is 0 rather than 3. NULL outside the years 0 to 9999."},
		{"TO_TIMESTAMP_LTZ", "@(string)", "TIMESTAMP_LTZ(3)", rowwise(pure, toTimestamp), "Like TO_TIMESTAMP, in UTC."},
		{"TO_TIMESTAMP_LTZ", "@(string, pattern:string[, zone:string])", "TIMESTAMP_LTZ(3)", withPattern(javatime.Modern, toTimestampBy),
			"Like TO_TIMESTAMP, in the zone that the text states, or else the given one, or else UTC."},
		{"FROM_UNIXTIME", "@(seconds:integer[, pattern:string])", "STRING", withPattern(javatime.Legacy, fromUnixTime),
			"Writes the local time by a SimpleDateFormat pattern, by default `" + defaultPattern + "`."},
		{"UNIX_TIMESTAMP", "@()", "BIGINT", rowwise(total|volatile, unixNow), "The seconds since 1970."},
		{"UNIX_TIMESTAMP", "@(string[, pattern:string])", "BIGINT", withPattern(javatime.Legacy, unixTimestamp),
			"The inverse of FROM_UNIXTIME. A text that does not fit gives the lowest BIGINT."},
		{"CONVERT_TZ", "@(string, from:string, to:string)", "STRING", bindConvertZone,
			"Moves `" + defaultPattern + "` from one time zone to another. NULL if it does not fit, or a zone is unknown."},
	}}
}

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

// timeRow is a row with the pattern in its second argument compiled.
type timeRow struct {
	*row
	pattern, standard *javatime.Pattern
	zones             *cache[string, *time.Location]
	currentYear       int
}

// withPattern binds a function whose second argument, if any, is a date pattern.
func withPattern(dialect javatime.Dialect, f func(*timeRow) (vec.Value, error)) binder {
	compile := func(pattern string) (*javatime.Pattern, error) { return javatime.Compile(pattern, dialect) }
	return func(c *call) (expr.Expr, error) {
		if len(c.args) == 1 {
			c.args = append(c.args, expr.Text(defaultPattern))
		}
		pattern, known := constant(c.args[1])
		if _, err := compile(pattern.Text()); err != nil {
			return nil, invalid("%s: %w", c.name, err)
		}
		return direct(totalIf(known)|findsZones, func(call *expr.Call, env *expr.Env) (expr.Kernel, error) {
			standard, err := javatime.Compile(defaultPattern, javatime.Legacy)
			if err != nil {
				return nil, err
			}
			t := &timeRow{standard: standard, zones: newTextCache(env, findZone), currentYear: env.Now().Year()}
			compiled := newTextCache(env, compile)
			return perRow(func(r *row) (_ vec.Value, err error) {
				if t.pattern, err = compiled.get(r.text(1)); err != nil {
					return vec.Null, err
				}
				t.row = r
				return f(t)
			})(call, env)
		})(c)
	}
}

func (t *timeRow) write(at time.Time) (vec.Value, error) {
	return t.finish(t.pattern.Append(t.arena.Begin(), at))
}

// zone returns nil for an unknown name.
func (t *timeRow) zone(name string) *time.Location {
	zone, _ := t.zones.get(name)
	return zone
}

// instant places what was read in time, by the zone that it states or else by the given one.
func (t *timeRow) instant(read javatime.Parsed, zone *time.Location) (at datetime.Stamp, ok bool) {
	if read.Offset.Stated {
		read.Wall.Seconds -= int64(read.Offset.Seconds)
		return read.Wall, true
	}
	if read.Region != "" {
		zone = t.zone(read.Region)
	}
	if zone == nil {
		return at, false
	}
	return read.Wall.ToInstant(zone), true
}

// readLegacy reads the first argument. SimpleDateFormat takes a repeated clock reading as the later instant.
func (t *timeRow) readLegacy(pattern *javatime.Pattern, zone *time.Location) (time.Time, bool) {
	read, ok := pattern.Parse(t.text(0), t.currentYear)
	at, placed := t.instant(read, zone)
	if ok && placed && !read.Offset.Stated && read.Region == "" && zone != time.UTC {
		_, offset := at.Time().Add(24 * time.Hour).In(zone).Zone()
		if later := (datetime.Stamp{Seconds: read.Wall.Seconds - int64(offset), Nanos: at.Nanos}); later.ToWall(zone) == read.Wall {
			at = later
		}
	}
	return at.Time(), ok && placed
}

var errNoZone = errors.New("the pattern shows a time zone, which a TIMESTAMP does not have; use TIMESTAMP_LTZ")

func bindDateFormat(c *call) (expr.Expr, error) {
	text, known := constant(c.args[1])
	if pattern, err := javatime.Compile(text.Text(), javatime.Modern); known && err == nil {
		if pattern.ShowsZone() && c.args[0].Type().ID == changelog.TypeTimestamp {
			return nil, invalid("%s: %w", c.name, errNoZone)
		}
		if pattern.Resolution() > 0 {
			return direct(pure, formatRuns(pattern))(c)
		}
	}
	return withPattern(javatime.Modern, func(t *timeRow) (vec.Value, error) {
		at := t.value(0).Stamp().Time()
		if t.typeOf(0).ID == changelog.TypeTimestampLTZ {
			return t.write(at.In(t.env.Zone))
		}
		if !known && t.pattern.ShowsZone() {
			return vec.Null, errNoZone
		}
		return t.write(at)
	})(c)
}

// formatRuns writes one string for each run of rows that the pattern cannot tell apart, as in a stream most neighbours are.
func formatRuns(pattern *javatime.Pattern) preparer {
	resolution := pattern.Resolution()
	return func(call *expr.Call, env *expr.Env) (expr.Kernel, error) {
		clocks := &wallClocks{of: call.Args[0].Type(), zone: env.Zone}
		var arena vec.Arena
		start, text := int64(0), string(pattern.Append(nil, time.UnixMicro(0).UTC()))
		return func(args []*vec.Vector, out *vec.Vector) error {
			for i, wall := range clocks.read(args[0]) {
				if uint64(wall-start) >= uint64(resolution) && !out.IsNull(i) {
					start = roundMultiple(wall, resolution, false)
					text = arena.Finish(pattern.Append(arena.Begin(), time.UnixMicro(start).UTC()))
				}
				out.Strings[i] = text
			}
			return nil
		}, nil
	}
}

func reformat(t *timeRow) (vec.Value, error) {
	if at, ok := t.readLegacy(t.standard, time.UTC); ok {
		return t.write(at)
	}
	return vec.Null, nil
}

func toDate(r *row) (vec.Value, error) {
	if days, ok := parseDate(r.text(0)); ok {
		return vec.IntValue(days), nil
	}
	return vec.Null, nil
}

func toDateBy(t *timeRow) (vec.Value, error) {
	if at, ok := t.readLegacy(t.pattern, time.UTC); ok {
		return vec.IntValue(datetime.FloorDiv(at.Unix(), secondsPerDay)), nil
	}
	return vec.Null, nil
}

func toTimestamp(r *row) (vec.Value, error) {
	if wall, ok := parseTimestamp(r.text(0)); ok {
		return vec.StampValue(wall, 3), nil
	}
	return vec.Null, nil
}

func toTimestampBy(t *timeRow) (vec.Value, error) {
	read, ok := t.pattern.Parse(t.text(0), t.currentYear)
	if !ok {
		text := trimControls(t.text(0))
		if plain, fits := readStamp(text); fits && !strings.HasSuffix(text, ".") {
			read, ok = javatime.Parsed{Wall: plain.stamp()}, true
		}
	}
	at := read.Wall
	if ok && t.call.DataType.ID == changelog.TypeTimestampLTZ {
		at, ok = t.instant(read, t.zone(t.textOr(2, "UTC")))
	}
	if !ok {
		return vec.Null, nil
	}
	return vec.StampValue(at, 3), nil
}

// The milliseconds since 1970 of the years 0 to 9999.
const earliestMillis, latestMillis = -62167219200000, 253402300799999

func bindFromEpoch(c *call) (expr.Expr, error) {
	precision, known := vec.IntValue(3), true
	if len(c.args) > 1 {
		precision, known = constant(c.args[1])
	}
	if _, err := millisPerUnit(precision.Int()); err != nil {
		return nil, invalid("%s: %w", c.name, err)
	}
	t := c.args[0].Type()
	return rowwise(totalIf(known), func(r *row) (vec.Value, error) {
		factor, err := millisPerUnit(r.intOr(1, 3))
		// A float holds every millisecond in the range exactly.
		number := r.value(0).Float()
		if !types.IsFloating(t) {
			number = decimal.Float64(dropDigits(r.value(0).Wide(), t.Scale), 0)
		}
		if millis := number * factor; err == nil && millis >= earliestMillis && millis <= latestMillis {
			return vec.IntValue(int64(millis) * datetime.Millisecond), nil
		}
		return vec.Null, err
	})(c)
}

func millisPerUnit(precision int64) (float64, error) {
	switch precision {
	case 0:
		return 1000, nil
	case 3:
		return 1, nil
	}
	return 0, fmt.Errorf("the precision must be 0 for seconds or 3 for milliseconds, not %d", precision)
}

func fromUnixTime(t *timeRow) (vec.Value, error) {
	return t.write(time.Unix(t.int(0), 0).In(t.env.Zone))
}

func unixNow(r *row) (vec.Value, error) { return vec.IntValue(r.env.Now().Unix()), nil }

func unixTimestamp(t *timeRow) (vec.Value, error) {
	if at, ok := t.readLegacy(t.pattern, t.env.Zone); ok {
		return vec.IntValue(at.Unix()), nil
	}
	return vec.IntValue(math.MinInt64), nil
}

func bindConvertZone(c *call) (expr.Expr, error) {
	c.args = []expr.Expr{c.args[0], expr.Text(defaultPattern), c.args[1], c.args[2]}
	return withPattern(javatime.Legacy, func(t *timeRow) (vec.Value, error) {
		at, ok := t.readLegacy(t.pattern, t.zone(t.text(2)))
		if to := t.zone(t.text(3)); ok && to != nil {
			return t.write(at.In(to))
		}
		return vec.Null, nil
	})(c)
}
