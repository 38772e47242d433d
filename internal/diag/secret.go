package diag

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Hidden stands for a secret.
const Hidden = "******"

// Redact returns what may be shown of the value of an option or setting. Whatever shows one goes through it.
func Redact(key, value string) string {
	if secretKey(key) {
		return Hidden
	}
	// A secret may hold any sign unescaped, so it is taken to end as late as it can.
	end, tail := len(value), ""
	for _, match := range parameter.FindAllStringSubmatchIndex(value, -1) {
		if secretKey(value[match[2]:match[3]]) {
			end, tail = match[1], Hidden
			break
		}
	}
	start, at := loginSecret(value)
	switch {
	case start < 0 || start >= end:
		return value[:end] + tail
	case at >= end:
		return value[:start] + Hidden
	}
	return value[:start] + Hidden + value[at:end] + tail
}

var parameter = regexp.MustCompile(`([\w.-]+)\s*=\s*`)

// loginSecret finds the secret of user:secret@host or scheme://secret@host. Its start is negative if there is none.
func loginSecret(value string) (start, end int) {
	login := value[:max(strings.LastIndexByte(value, '@'), 0)]
	scheme, user, isURL := strings.Cut(login, "://")
	if isURL && !strings.Contains(strings.TrimPrefix(scheme, "jdbc:"), ":") {
		if start = len(scheme) + len("://"); strings.HasPrefix(user, "/") { // a path, with no host
			return -1, 0
		}
		return start + strings.IndexByte(user, ':') + 1, len(login)
	}
	if colon := strings.IndexByte(login, ':'); colon >= 0 {
		return colon + 1, len(login)
	}
	return -1, 0
}

// secretKey reports whether a key suggests a secret, even if it is slightly misspelt.
func secretKey(key string) bool {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return !unicode.IsLetter(r) })
	joined := strings.Join(words, "")
	for _, part := range []string{
		"passw", "passphrase", "secret", "token", "credential", "jaas", "userinfo", "authorization", "signature",
		"apikey", "accesskey", "privatekey", "keystorekey",
	} {
		if strings.Contains(joined, part) {
			return true
		}
	}
	return slices.ContainsFunc(words, func(word string) bool {
		near := func(to string, most int) bool {
			return len(word) <= len(to)+most && len(word) >= len(to)-most && editDistance([]rune(word), []rune(to)) <= most
		}
		return word == "pass" || word == "pw" || word == "pwd" || near("password", 2) || near("secret", 1)
	})
}
