package policy

import (
	"bytes"
	"iter"
	"net/netip"
	slashpath "path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// oneOrMore reads a list, or a single text that stands for a list of one.
func (c *compiler) oneOrMore(f field) iter.Seq2[int, field] {
	if f.kind == kindString {
		return slices.All([]field{f})
	}
	return c.values(f)
}

func compileWithin(c *compiler, operand field) test {
	var folders []string
	for _, item := range c.oneOrMore(operand) {
		folder, ok := cleanPath(c.text(item))
		if item.kind == kindString && (!ok || strings.Contains(folder, "*")) {
			c.refuse(item, "an absolute directory with forward slashes and no *, such as /data", "")
		}
		folders = append(folders, strings.TrimSuffix(folder, "/"))
	}
	listSteps := comparisonSteps(folders)
	return onText(func(text []byte, work *budget) truth {
		steps := listSteps + 8*len(text)
		if bytes.IndexByte(text, '%') >= 0 {
			steps += stepsPerURIByte / 5 * len(text)
		}
		if !work.spend(steps) {
			return tooCostly
		}
		file, ok := cleanPath(string(text))
		if !ok {
			return truth{doubt: "is not a plain absolute path"}
		}
		return truth{holds: slices.ContainsFunc(folders, func(folder string) bool { return isInside(file, folder) })}
	})
}

// isInside takes a clean path, and a clean folder with no final slash.
func isInside(file, folder string) bool {
	rest, inside := strings.CutPrefix(file, folder)
	return inside && (rest == "" || rest[0] == '/')
}

var encodedDotOrSlash = regexp.MustCompile(`(?i)%2[ef]`)

// cleanPath resolves a path that every server would read alike.
func cleanPath(text string) (string, bool) {
	if !strings.HasPrefix(text, "/") || strings.ContainsAny(text, "\\\x00") || strings.Contains(text, "%") && encodedDotOrSlash.MatchString(text) {
		return "", false
	}
	return slashpath.Clean(text), true
}

func compileHostIn(c *compiler, operand field) test {
	hosts := map[string]bool{}
	var suffixes []string
	for _, item := range c.oneOrMore(operand) {
		name, subdomains := strings.CutPrefix(c.text(item), "*.")
		host, ok := cleanHost(name)
		if item.kind == kindString && !ok {
			c.refuse(item, "a host name in ASCII with no scheme or port, such as example.com or *.example.com", "")
		}
		if subdomains {
			suffixes = append(suffixes, "."+host)
		} else {
			hosts[host] = true
		}
	}
	listSteps := comparisonSteps(suffixes)
	return onText(func(text []byte, work *budget) truth {
		if !work.spend(listSteps + 16*len(text)) {
			return tooCostly
		}
		host, ok := hostOf(string(text))
		if !ok {
			return truth{doubt: "is not a plain http or https URL"}
		}
		return truth{holds: hosts[host] || slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })}
	})
}

// hostOf returns the host of a URL on which URL parsers agree.
func hostOf(url string) (string, bool) {
	scheme, authority, _ := strings.Cut(url, "://")
	if scheme = strings.ToLower(scheme); scheme != "http" && scheme != "https" || strings.ContainsFunc(url, confusesParsers) {
		return "", false
	}
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	host, port, _ := strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
	if strings.Trim(port, digits) != "" {
		return "", false
	}
	return cleanHost(host)
}

func confusesParsers(r rune) bool { return r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) }

const (
	digits      = "0123456789"
	hostLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_." + digits
)

func cleanHost(text string) (string, bool) {
	host := strings.ToLower(strings.TrimSuffix(text, "."))
	if strings.Trim(text, hostLetters) != "" || strings.Contains("."+host+".", "..") {
		return "", false
	}
	// A name that ends in a number is an address, which has octal, hexadecimal and short forms.
	last := host[strings.LastIndexByte(host, '.')+1:]
	if hex, isHex := strings.CutPrefix(last, "0x"); strings.Trim(last, digits) == "" || isHex && strings.Trim(hex, digits+"abcdef") == "" {
		_, err := netip.ParseAddr(host)
		return host, err == nil
	}
	return host, true
}
