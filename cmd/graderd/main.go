// Command graderd grades submissions to WhestBench.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
)

// Exit statuses.
const (
	exitFailed      = 1 // the submission's fault, a round's or a published folder's
	exitRefused     = 2 // bad usage or input
	exitFault       = 3 // ours
	exitInterrupted = 130
)

// errFailed ends a command whose output has already said what is wrong with a submission, a round or a folder.
var errFailed = errors.New("it failed")

func main() { os.Exit(run()) }

func run() int {
	debug.SetTraceback("crash") // or a panic would exit with 2, as a refusal does, and systemd would not restart us
	syscall.Umask(0o022)        // containers' users must read what we write for them
	// A core dump would hold sealed MLPs. A limit of 1, unlike 0, also stops one that is piped to a program.
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{Cur: 1, Max: 1})
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	app := &app{}
	err := newRoot(app).ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return exitFailed
	case ctx.Err() != nil:
		return exitInterrupted
	}
	say("graderd: %s", err)
	if !app.started || contest.IsRefusal(err) {
		return exitRefused
	}
	return exitFault
}

func newRoot(app *app) *cobra.Command {
	root := group("graderd", "Grade submissions to WhestBench",
		app.gradeCommand(), app.submitCommand(), app.promoteCommand(), app.reportCommand(), app.listCommand(), app.quotaCommand(),
		app.compareCommand(), app.nominateCommand(), app.nominationsCommand(),
		app.datasetCommand(), app.roundCommand(), app.leaderboardCommand(), app.rescoreCommand(), app.archiveCommand(),
		app.reviewCommand(), app.participantCommand(), app.bansCommand(), app.publishCommand(), app.verifyCommand(),
		app.importCommand(), app.predictionsCommand(), app.runtimeCommand(), app.tokenCommand(), app.auditCommand(),
		app.serveCommand(), app.queueCommand(), app.hostsCommand(), app.attemptsCommand(), app.retryCommand(),
		app.storageCommand(), app.backupCommand(), app.restoreCommand(), app.doctorCommand(), app.imageCommand(), app.versionCommand(),
	)
	app.addDeclaredCommands(root)
	root.SetFlagErrorFunc(plainFlagError)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  graderd completion bash > graderd.bash"
	for _, shell := range completion.Commands() {
		shell.Example = strings.ReplaceAll(completion.Example, "bash", shell.Name())
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&app.configPath, "config", os.Getenv("GRADERD_CONFIG"), "the configuration `FILE` (default /etc/graderd/graderd.toml, if there is one)")
	root.PersistentFlags().StringArrayVar(&app.overrides, "set", nil, "override one setting, as `KEY=VALUE`")
	return root
}

// group is a command that only holds others. Its example is its first member's.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Example: members[0].Example, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(members...)
	return command
}
