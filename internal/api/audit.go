package api

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"graderd/internal/contest"
	"graderd/store"
)

// An AuditRequest picks entries of the audit log. Every condition that is set must hold.
type AuditRequest struct {
	Who    string `query:"who" doc:"only what this NAME did"`
	Action string `query:"action" doc:"only this ACTION, or those that begin with it, such as round"`
	About  string `query:"about" doc:"only those with this TEXT in their subject, detail or reason"`
	Page
}

// An AuditEntry is an act, and the pages of what it was about.
type AuditEntry struct {
	contest.AuditEntry
	Links []Link `json:"links,omitempty"`
}

// A Link leads to one of the grader's pages.
type Link struct {
	Text string `json:"text"`
	Path string `json:"path"`
}

// ListAudit reads the audit log.
var ListAudit = declare(Spec{
	Route:   "GET /audit",
	Summary: "List what admins did, latest first",
}, func(ctx context.Context, c *Caller, r AuditRequest) (List[AuditEntry], error) {
	found, err := c.Store.Audit(ctx, store.AuditFilter{Who: r.Who, Action: r.Action, About: r.About}, r.lookAhead())
	var entries []AuditEntry
	for _, entry := range found {
		entries = append(entries, AuditEntry{entry, linksOf(entry)})
	}
	return listOf(r.Page, entries), err
})

var (
	firstName     = regexp.MustCompile(`^[\w.-]*`)
	rescoreNumber = regexp.MustCompile(`\bre-score (\d+)`)
)

// linksOf relies on this: an action's first word gives the kind of thing with whose name its subject begins. An import's ends with it.
func linksOf(e contest.AuditEntry) (links []Link) {
	verb, _, _ := strings.Cut(e.Action, " ")
	name := firstName.FindString(e.Subject)
	if verb == "import" {
		_, name, _ = strings.Cut(e.Subject, " into ")
	}
	switch verb {
	case "round", "publish", "predictions", "archives", "import":
		links = []Link{{"round " + name, "/admin/rounds/" + name}}
	case "rescore":
		links = []Link{{"re-score " + name, "/admin/rescores/" + name}}
	case "review":
		links = []Link{{"review of " + name, "/admin/review/" + name}}
	case "disqualify", "reinstate", "nominate", "withdraw", "cancel", "retry", "mend":
		if verb != "retry" || name != "all" {
			links = []Link{{"submission " + name, "/submissions/" + name + "?view=admin"}}
		}
	case "participant":
		return []Link{{"participants", participantsPage}}
	case "hosts":
		return []Link{{"hosts", queuePage + "#hosts"}}
	case "storage":
		return []Link{{"storage", "/admin/storage"}}
	case "token":
		return []Link{{"tokens", tokensPage}}
	case "ban", "unban":
		return []Link{{"their submissions", "/submissions?participant=" + url.QueryEscape(e.Subject)}}
	default:
		return nil
	}
	if match := rescoreNumber.FindStringSubmatch(e.Subject); match != nil {
		links = append(links, Link{match[0], "/admin/rescores/" + match[1]})
	}
	return links
}
