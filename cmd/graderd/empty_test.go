package main

import (
	"strings"
	"testing"
)

func TestEmptyValueIsRefusedWhereItWouldWidenACommand(t *testing.T) {
	for line, refused := range map[string]bool{
		"round close|--at=": true, "round close|--at= ": true, "cancel|--only=": true,
		"rescore start|--ids=": true, "rescore start|--ids=,": true, "rescore start|--ids=a,,b": true,
		"rescore start|--participant=": true, "rescore start|--since=": true, "rescore start|--until=": true,
		"rescore start|--why=": false, "rescore start|--config=": false, "submit|--url=": false,
	} {
		path, flag, _ := strings.Cut(line, "|")
		command, _, _ := newRoot(&app{}).Find(strings.Fields(path))
		if err := command.ParseFlags([]string{flag}); (err != nil) != refused || refused && !strings.Contains(err.Error(), "is empty") {
			t.Errorf("%s: %v", line, err)
		}
		if help := command.UsageString(); strings.Contains(help, "(default [])") {
			t.Errorf("the help shows an empty default:\n%s", help)
		}
	}
}

func TestEmptyArgumentIsRefused(t *testing.T) {
	command, _, _ := newRoot(&app{}).Find([]string{"retry"})
	if err := command.ValidateArgs([]string{""}); err == nil {
		t.Error("it passed for no argument")
	}
}
