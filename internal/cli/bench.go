package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/bench"
)

func newBenchCommand() *cobra.Command {
	var spec bench.Spec
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "bench WORKLOAD",
		Short: "Measure one workload",
		Long:  "Measure one workload: " + strings.Join(bench.Workloads(), ", ") + ".",
		Example: `  alsp bench step --members 8 --path tcp
  alsp bench stream --bytes 1024 --json
  alsp bench exercise --profiles /tmp/profiles`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: bench.Workloads(),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			spec.Workload = args[0]
			result, err := bench.Run(cmd.Context(), binary, spec)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), result)
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&spec.Members, "members", 0, "how many members (by default, the workload's usual number)")
	flags.IntVar(&spec.Bytes, "bytes", 0, "size of a message in stream and ping (default 64)")
	flags.StringVar(&spec.Path, "path", "mailbox", "memory (one process), mailbox, tcp, tls, tree (three relays) or nats (needs nats-server)")
	flags.BoolVar(&spec.Record, "record", false, "record the run, into a temporary file")
	flags.StringVar(&spec.Interface, "interface", "go", "how members reach their ACM: go, federate, text, python or hla (the link, to alsp hla)")
	flags.DurationVar(&spec.Duration, "duration", time.Second, "the least time to measure for")
	flags.Int64Var(&spec.Count, "count", 0, "run once with this many steps, messages or objects")
	flags.StringVar(&spec.Profiles, "profiles", "", "write a CPU profile of each process into this `folder`")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.AddCommand(newBenchAllCommand(), newBenchMemberCommand())
	return cmd
}

func newBenchAllCommand() *cobra.Command {
	var c bench.Comparison
	cmd := &cobra.Command{
		Use:   "all",
		Short: "Measure every workload beside an HLA RTI, and print a Markdown table",
		Example: `  alsp bench all --peer-federate bench/build/federate --peer-server rtinode
  alsp bench all --only ping,step-8 --paths mailbox`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if (c.Peer.Federate == "") != (c.Peer.Server == "" && c.Peer.Address == "") {
				return errors.New("--peer-federate goes together with --peer-server or --peer-address")
			}
			if c.Binary, err = os.Executable(); err != nil {
				return err
			}
			return c.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Peer.Federate, "peer-federate", "", "the `program` built from the bench folder")
	flags.StringVar(&c.Peer.Server, "peer-server", "", "OpenRTI's rtinode `program`, which is started on loopback")
	flags.StringVar(&c.Peer.Address, "peer-address", "", "the local settings `designator` of another RTI that is already running")
	flags.StringSliceVar(&c.Only, "only", nil, "only these workloads or rows, such as ping or step-8")
	flags.StringSliceVar(&c.Paths, "paths", []string{"tcp", "mailbox", "memory"}, "these paths; hla is the HLA link and server")
	flags.DurationVar(&c.Duration, "duration", time.Second, "the least time to measure each figure for")
	cmd.MarkFlagsMutuallyExclusive("peer-server", "peer-address")
	return cmd
}

func newBenchMemberCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "member",
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return bench.RunMember(cmd.Context(), args, cmd.Flag("cpu-profile").Value.String())
		},
	}
}
