package manual

import (
	"fmt"
	"regexp"
	"strings"
)

const modulePath = "github.com/freshet-sql/freshet"

var shellWord = regexp.MustCompile(`"[^"]*"|'[^']*'|#.*|\S+`)

// commandLines splits a block for a shell into the words of each command, without comments.
func commandLines(text string) (lines [][]string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		var args []string
		for _, word := range shellWord.FindAllString(line, -1) {
			switch word[0] {
			case '#':
			case '"', '\'':
				args = append(args, word[1:len(word)-1])
			default:
				args = append(args, word)
			}
		}
		if args != nil {
			lines = append(lines, args)
		}
	}
	return lines
}

// checkCommands finds each package, target of make, and command or flag of freshet's that a block names.
func (m *module) checkCommands(text string) error {
	usage, _ := freshet("help")
	for _, args := range commandLines(text) {
		for i, arg := range args[1:] {
			known := true
			switch folder, _, _ := strings.Cut(strings.Replace(arg, modulePath, "./", 1), "@"); {
			case args[0] == "go" && strings.HasPrefix(folder, "./"):
				known = m.has(strings.TrimSuffix(folder, "..."))
			case args[0] == "make" && !strings.Contains(arg, "="):
				known = strings.Contains(m.texts["Makefile"], "\n"+arg+":")
			case args[0] == "freshet" && i == 0:
				known = strings.Contains(usage, "freshet "+arg+" ")
			case args[0] == "freshet" && strings.HasPrefix(arg, "--"):
				known = strings.Contains(usage, arg)
			}
			if !known {
				return fmt.Errorf("%s has no %s", args[0], arg)
			}
		}
	}
	return nil
}

// runCommands returns what a block prints. It runs only freshet, and never submits to a cluster.
func runCommands(text string) (string, error) {
	var all strings.Builder
	for _, args := range commandLines(text) {
		if len(args) < 2 || args[0] != "freshet" || args[1] == "submit" {
			return "", fmt.Errorf("the output of %q cannot be checked", args)
		}
		printed, _ := freshet(args[1:]...)
		all.WriteString(printed)
	}
	return all.String(), nil
}
