package search

import (
	"slices"

	"github.com/tidwall/gjson"
)

// An intent is whether a request or a tool reads or changes things. It only orders results.
type intent int8

const (
	unknown intent = iota
	reads
	changes
)

var (
	readingWords = stemsOf(`what which who whom whose where when why how is are was were did does do has have am any
		show list get find search see view read look tell describe inspect check fetch retrieve display browse count query
		info status lookup explain analyze analyse compare spot detect`)
	changingWords = stemsOf(`add create make new delete remove update edit change set put write send post start stop restart reboot kill cancel
		close rename move copy merge push upload install uninstall deploy apply assign approve reject enable disable turn mark clear drop
		insert modify register publish save store shut spin launch attach detach link unlink lock unlock reset restore revoke grant invite
		buy sell pay refund transfer place submit reply erase destroy wipe purge terminate pause resume scale replace dismiss archive switch`)
)

func stemsOf(list string) map[string]bool {
	stems := map[string]bool{}
	for _, w := range split(list, len(list)) {
		stems[w.stem] = true
	}
	return stems
}

func firstIntent(stems []string) intent {
	for _, stem := range stems {
		switch {
		case readingWords[stem]:
			return reads
		case changingWords[stem]:
			return changes
		}
	}
	return unknown
}

func toolIntent(readOnly gjson.Result, name, summary []string) intent {
	if readOnly.Type == gjson.True {
		return reads
	}
	return firstIntent(slices.Concat(name, summary[:min(len(summary), 1)]))
}

// requestIntent goes by the opening word. "How do I" and "can you" ask for whatever follows them.
func requestIntent(words []word) intent {
	for i, w := range words {
		if w.stem == "how" && i+2 < len(words) && (words[i+1].stem == "to" || words[i+2].stem == "i") {
			return requestIntent(words[i+2:])
		}
		if w.stem == "get" && i+1 < len(words) && words[i+1].stem == "rid" {
			return changes
		}
		if found := firstIntent([]string{w.stem}); found != unknown || !w.stop {
			return found
		}
	}
	return unknown
}
