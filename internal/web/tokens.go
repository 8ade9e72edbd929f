package web

import (
	"bytes"
	"encoding/base64"
	"html/template"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

type tokensPage struct {
	api.List[contest.Token]
	Name string // by which the list is filtered
}

func (c *call) tokensPage() (tokensPage, error) {
	list, err := ask(c, api.ListTokens, api.TokensRequest{})
	return tokensPage{list, c.query("name")}, err
}

// CSV puts the file into the link itself, since no later request could give the secrets.
func (tokensPage) CSV(tokens report.NewTokens) (template.URL, error) {
	var file bytes.Buffer
	err := tokens.WriteCSV(&file)
	return template.URL("data:text/csv;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
