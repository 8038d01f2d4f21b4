package hla

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// The manual's table of services is what the tests were seen to do, and every service must be in it.

const servicesPage = "../../docs/hla-services.md"

var rewritePage = flag.Bool("update", false, "rewrite "+servicesPage)

// ledger holds for each service the tests in which it succeeded, and the exceptions that it threw.
type ledger struct {
	mu                sync.Mutex
	tests, exceptions map[string]map[string]bool
}

var coverage = ledger{tests: map[string]map[string]bool{}, exceptions: map[string]map[string]bool{}}

func (l *ledger) note(t *testing.T, service, exception string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	into, item := l.exceptions, exception
	if exception == "" {
		into = l.tests
		item, _, _ = strings.Cut(t.Name(), "/")
	}
	if into[service] == nil {
		into[service] = map[string]bool{}
	}
	into[service][item] = true
}

// test names the test of a service that is about the fewest services.
func (l *ledger) test(service string) string {
	breadth := map[string]int{}
	for _, tests := range l.tests {
		for test := range tests {
			breadth[test]++
		}
	}
	return slices.MinFunc(slices.Sorted(maps.Keys(l.tests[service])), func(a, b string) int { return breadth[a] - breadth[b] })
}

const pageHead = `# HLA services

Every call and callback of the Federate Protocol that [alsp hla](hla.md) serves, with a test of it in ` + "`internal/hla`" + `
and the exceptions that the tests provoke. Left out are NotConnected and FederateNotExecutionMember, which are
checked for every call that can throw them. ` + "`go test ./internal/hla -update`" + ` writes this page.

The standard lists a few more, which this server has no cause to throw:

| Exception | Why not |
|---|---|
| Unauthorized, from create, destroy and join | Only connect checks the password. |
| AttributeAlreadyBeingChanged, InteractionClassAlreadyBeingChanged | A change of transportation type is confirmed at once. |
| CouldNotCreateLogicalTimeFactory from join, CallNotAllowedFromWithinCallback, ConnectionFailed, UnsupportedCallbackModel | They are the client's to throw. |

Names reprinted with permission from IEEE 1516.1(TM)-2025.
`

var groups = map[int]string{1: "Federation management", 35: "Declaration management", 56: "Object management",
	78: "Ownership management", 89: "Time management", 109: "Data distribution management", 124: "Support services"}

func (l *ledger) page() (page string, untested []string) {
	test := func(service string) string {
		if len(l.tests[service]) == 0 {
			untested = append(untested, service)
			return ""
		}
		return l.test(service)
	}
	page = pageHead
	for number, call := range pb.Calls[1:] {
		if group, ok := groups[number+1]; ok {
			page += "\n## " + group + "\n\n| Call | Test | Exceptions |\n|---|---|---|\n"
		}
		exceptions := slices.DeleteFunc(slices.Sorted(maps.Keys(l.exceptions[call.Name])), func(name string) bool {
			return name == "NotConnected" || name == "FederateNotExecutionMember"
		})
		page += fmt.Sprintf("| %s | %s | %s |\n", call.Name, test(call.Name), strings.Join(exceptions, ", "))
	}
	page += "\n## Callbacks\n\n| Callback | Test |\n|---|---|\n"
	for _, callback := range pb.Callbacks[1:] {
		name := callbackName(callback.Request())
		page += fmt.Sprintf("| %s | %s |\n", name, test(name))
	}
	return page, untested
}

func checkCoverage() error {
	page, untested := coverage.page()
	if len(untested) > 0 {
		return fmt.Errorf("no test shows these at work: %s", strings.Join(untested, " "))
	}
	if *rewritePage {
		return os.WriteFile(servicesPage, []byte(page), 0o666)
	}
	written, err := os.ReadFile(servicesPage)
	if err != nil {
		return err
	}
	// Which test is named may vary with timing, so it is enough that the page names one that was seen.
	_, tables, _ := strings.Cut(string(written), "\n## ")
	for line := range strings.Lines(tables) {
		if cells := strings.Split(line, " | "); len(cells) > 1 && cells[0] != "| Call" && cells[0] != "| Callback" {
			service, test := strings.TrimPrefix(cells[0], "| "), strings.Trim(cells[1], " |\r\n")
			if !coverage.tests[service][test] {
				return fmt.Errorf("%s says that %s tests %s: run the tests with -update", servicesPage, test, service)
			}
			for _, exception := range regexp.MustCompile(`\w+`).FindAllString(strings.Join(cells[2:], ""), -1) {
				if !coverage.exceptions[service][exception] {
					return fmt.Errorf("%s says that a test has %s throw %s, and none does", servicesPage, service, exception)
				}
			}
		}
	}
	return nil
}

func TestMain(m *testing.M) {
	code := m.Run()
	partial := slices.ContainsFunc([]string{"test.run", "test.skip", "test.list", "test.fuzz"}, func(name string) bool {
		return flag.Lookup(name).Value.String() != ""
	})
	if code == 0 && !partial {
		if err := checkCoverage(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

func TestEveryCallHasAHandler(t *testing.T) {
	for number, call := range pb.Calls {
		if s := services[number]; call.Request != nil && s.joined == nil && s.unjoined == nil {
			t.Errorf("%s has no handler", call.Name)
		}
	}
}
