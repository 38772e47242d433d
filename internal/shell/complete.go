package shell

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/filetable"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/sql"
)

const (
	verbs    = "BEGIN CREATE DESCRIBE DROP EXECUTE EXPLAIN INSERT RESET SELECT SET SHOW USE VALUES WITH"
	keywords = `ALL AND ARRAY AS ASC BEGIN BETWEEN BIGINT BOOLEAN BY BYTES CASE CAST COLUMNS COMMENT CREATE CROSS CUMULATE CURRENT DATABASE
		DATABASES DATE DAY DECIMAL DEFINE DESC DESCRIPTOR DISTINCT DOUBLE ELSE END ENFORCED EXCEPT EXISTS FALSE FILTER FLOAT FOR FROM FULL
		FUNCTIONS GROUP HAVING HOP HOUR IF IN INNER INSERT INT INTERSECT INTERVAL INTO IS JOIN KEY LATERAL LEFT LIKE LIMIT MAP MATCH_RECOGNIZE
		MATERIALIZED MEASURES METADATA MINUTE MONTH NOT NULL OF OFFSET ON OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED PATTERN
		PRECEDING PRIMARY QUALIFY RANGE RIGHT ROW ROWS SECOND SELECT SESSION SET SMALLINT STATEMENT STRING SYSTEM_TIME TABLE TABLES TEMPORARY
		THEN TIME TIMESTAMP TIMESTAMP_LTZ TINYINT TRUE TUMBLE UNBOUNDED UNION UNNEST USING VALUES VARCHAR VIEW VIEWS VIRTUAL WATERMARK
		WHEN WHERE WINDOW WITH YEAR`
)

var (
	lastWord     = regexp.MustCompile(`[\pL\pN_$]*$`)
	plainName    = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)
	wantsTable   = regexp.MustCompile(`(?i)\b(FROM|JOIN|INTO|OVERWRITE|TABLE|VIEW|DESCRIBE|^DESC)$`)
	wantsSetting = regexp.MustCompile(`(?i)^(RE)?SET$`)
	namedFile    = regexp.MustCompile(`(?i)\b(?:FROM|JOIN)\s*'([^']+)'`)
)

// complete is the shell's [Completer].
func (s *Shell) complete(ctx context.Context, before, after string) (head string, candidates []string) {
	if strings.HasPrefix(before, `\`) {
		return "", matching(before, commands)
	}
	text := s.pending.plus(before)
	word := lastWord.FindString(before)
	if text.open != "" {
		if text.openAt < len(s.pending.raw) || text.open == "/*" {
			return before, nil
		}
		word = text.raw[text.openAt:]
	}
	head = strings.TrimSuffix(before, word)
	lead := s.pending.plus(head).code
	lead = strings.TrimSpace(lead[strings.LastIndexByte(lead, ';')+1:])
	switch {
	case strings.TrimSpace(before) == "":
		return before, []string{"  "} // it is indentation, perhaps pasted
	case wantsSetting.MatchString(lead):
		return head, matching("'"+strings.TrimPrefix(word, "'"), quoted(append(settings.Keys(), resultModeKey), "'"))
	case text.open == "'" && (wantsTable.MatchString(lead) || strings.HasSuffix(strings.ReplaceAll(head, " ", ""), "'path'=")):
		return head, paths(strings.ReplaceAll(word[1:], "''", "'"))
	case text.open == "'":
		return before, nil
	case lead == "":
		return head, matching(word, inCaseOf(word, strings.Fields(verbs)))
	}
	tables := s.firstColumn(ctx, &ast.Show{What: "TABLES"})
	if wantsTable.MatchString(lead) {
		if found := matchingNames(word, tables); found != nil || word == "" {
			return head, found
		}
	}
	names := s.columns(ctx, tables, text.raw+after)
	if strings.HasSuffix(head, ".") || word == "" || text.open == "`" {
		if word == "" && !strings.HasSuffix(head, ".") && len(names) == 0 {
			return before, []string{" "}
		}
		return head, matchingNames(word, names)
	}
	words := slices.Concat(strings.Fields(keywords), slices.DeleteFunc(s.firstColumn(ctx, &ast.Show{What: "FUNCTIONS"}), func(name string) bool {
		return !plainName.MatchString(name)
	}))
	candidates = slices.Concat(matchingNames(word, append(names, tables...)), matching(word, inCaseOf(word, words)))
	slices.Sort(candidates)
	return head, slices.Compact(candidates)
}

// columns lists those of the tables and files that a statement mentions, or if it mentions none, of all tables.
func (s *Shell) columns(ctx context.Context, tables []string, statement string) (names []string) {
	for _, match := range namedFile.FindAllStringSubmatch(statement, -1) {
		file, _ := filetable.Infer(ctx, match[1], map[string]string{"sample-size": "64 KB"}) // without it, there is just less to offer
		for _, field := range file.Fields {
			names = append(names, field.Name)
		}
	}
	mentioned := slices.DeleteFunc(slices.Clone(tables), func(table string) bool {
		return !regexp.MustCompile(`(^|[^\pL\pN_])` + regexp.QuoteMeta(table) + `($|[^\pL\pN_])`).MatchString(statement)
	})
	if len(mentioned) == 0 && names == nil {
		mentioned = tables
	}
	for _, table := range mentioned {
		names = append(names, s.firstColumn(ctx, &ast.Describe{Name: ast.Path{{Text: table}}})...)
	}
	return names
}

// firstColumn asks the engine for a list. If that fails, the list is empty.
func (s *Shell) firstColumn(ctx context.Context, statement ast.Statement) []string {
	outcome, err := s.Engine.Execute(ctx, engine.Request{Statement: statement})
	if err != nil {
		return nil
	}
	defer outcome.Result.Close()
	batch, err := outcome.Result.Next()
	if err != nil {
		return nil
	}
	return slices.Clone(batch.Columns[0].Strings)
}

// matching returns in order the candidates that start with a prefix in any letter case, and are safe to show.
func matching(prefix string, candidates []string) (found []string) {
	for _, candidate := range candidates {
		if strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(prefix)) && screen.Printable(candidate) == candidate {
			found = append(found, candidate)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// matchingNames is matching for names, which get backticks if they need them or the word has one.
func matchingNames(word string, names []string) []string {
	bare, ticked := strings.CutPrefix(word, "`")
	found := matching(bare, names)
	for i, name := range found {
		if ticked || !plainName.MatchString(name) || !readsAsName(name) {
			found[i] = quote(name, "`")
		}
	}
	return found
}

func readsAsName(word string) bool {
	script, err := sql.Parse(diag.NewScript("SELECT " + word + " FROM t"))
	if err != nil {
		return false
	}
	_, isName := script.Statements[0].(*ast.Query).Body.(*ast.Select).Items[0].Expr.(*ast.Name)
	return isName
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func quoted(texts []string, mark string) []string {
	for i, text := range texts {
		texts[i] = quote(text, mark)
	}
	return texts
}

// inCaseOf spells keywords in lower case for someone who types them so.
func inCaseOf(word string, words []string) []string {
	spell := strings.ToUpper
	if word != "" && word == strings.ToLower(word) {
		spell = strings.ToLower
	}
	for i := range words {
		words[i] = spell(words[i])
	}
	return words
}

// paths lists, as strings of SQL, the files whose path starts with a prefix. That of a folder is left open.
func paths(prefix string) (found []string) {
	folder, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // one that cannot be read has nothing to offer
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && strings.HasPrefix(name, ".") {
			continue
		}
		path := quote(folder+name, "'")
		if entry.IsDir() {
			path = strings.TrimSuffix(path, "'") + "/"
		}
		found = append(found, path)
	}
	return matching("", found)
}
