package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// isolated runs the test again in a network of its own, where all of 192.0.2.0/24 answers on loopback and
// the only DNS server is the test's. It returns true in that run, and false in the one that started it.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv("REEVE_TEST_BINARIES") != "" {
		return true
	}
	t.Parallel()
	testenv.Need(t, "ip")
	if exec.Command(testenv.Need(t, "unshare"), "-rnm", "true").Run() != nil {
		testenv.Missing(t, "namespaces")
	}
	settings := filepath.Join(t.TempDir(), "resolv.conf")
	if err := os.WriteFile(settings, []byte("nameserver 192.0.2.53\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const setUp = `ip link set lo up && ip route add local 192.0.2.0/24 dev lo && mount --bind "$0" /etc/resolv.conf && exec "$@"`
	self, _ := os.Executable()
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	again := exec.Command("unshare", "-rnm", "sh", "-c", setUp, settings, self, "-test.v", "-test.run", "^"+t.Name()+"$/"+subtests)
	again.Env = append(os.Environ(), "REEVE_TEST_BINARIES="+binDir)
	output, err := again.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output)
	}
	return false
}

// internet is a DNS server that gives each name an address of its own, and a web server on all of them.
type internet struct {
	mu    sync.Mutex
	names []string
	heard []string // queries and requests, in order
}

func startInternet(t *testing.T, site http.Handler) *internet {
	t.Helper()
	n := &internet{}
	dns, err := net.ListenPacket("udp4", "192.0.2.53:53")
	if err != nil {
		t.Fatal(err)
	}
	web, err := net.Listen("tcp4", ":80")
	if err != nil {
		t.Fatal(err)
	}
	echo, err := net.ListenPacket("udp4", "192.0.2.7:7")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = dns.Close(), web.Close(), echo.Close() })
	go n.echo(echo)
	go n.answer(dns)
	go func() {
		_ = http.Serve(web, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:gosec // the test's own clients
			n.hear(r.Host + r.URL.Path)
			site.ServeHTTP(w, r)
		}))
	}()
	return n
}

func (n *internet) hear(what string) (number byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.heard = append(n.heard, what); !slices.Contains(n.names, what) && strings.HasSuffix(what, ".") {
		n.names = append(n.names, what)
	}
	return byte(100 + slices.Index(n.names, what))
}

func (n *internet) record() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	heard := n.heard
	n.heard = nil
	return strings.Join(heard, "\n") + "\n"
}

func (n *internet) echo(conn net.PacketConn) {
	for buffer := make([]byte, 512); ; {
		size, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		n.hear(string(buffer[:size]))
		_, _ = conn.WriteTo(append([]byte("echo of "), buffer[:size]...), from)
	}
}

func (n *internet) answer(conn net.PacketConn) {
	for buffer := make([]byte, 512); ; {
		size, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		var m dnsmessage.Message
		if m.Unpack(buffer[:size]) != nil || len(m.Questions) != 1 {
			continue
		}
		q := m.Questions[0]
		m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
		if number := n.hear(q.Name.String()); q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{192, 0, 2, number}}}}
		}
		answer, _ := m.Pack()
		_, _ = conn.WriteTo(answer, from)
	}
}

// inBothSandboxes runs a test with namespaces and without.
func inBothSandboxes(t *testing.T, test func(t *testing.T, wrapper []string)) {
	t.Run("namespaces", func(t *testing.T) { test(t, nil) })
	t.Run("landlock", func(t *testing.T) { test(t, []string{filepath.Join(binDir, "no-namespaces")}) })
}

// perform has a model make the calls, each a command line or a URL to fetch, and returns what it was sent.
func (p *project) perform(flags []string, calls ...string) string {
	p.t.Helper()
	var script strings.Builder
	for _, call := range calls {
		turn := map[string]any{"call": "bash", "args": map[string]any{"command": call, "timeout": 600_000}}
		if strings.HasPrefix(call, "http://") {
			turn = map[string]any{"call": "webfetch", "args": map[string]any{"url": call}}
		}
		_ = json.NewEncoder(&script).Encode(turn)
	}
	if _, err := p.Model(script.String(), modelOptions{}); err != nil {
		p.t.Fatal(err)
	}
	if output, err := p.Command("reeve", append([]string{"run", "go"}, flags...)...).CombinedOutput(); err != nil {
		p.t.Fatalf("%v\n%s", err, output)
	}
	sent, _ := os.ReadFile(filepath.Join(p.Requests, "last.txt"))
	_, results, _ := strings.Cut(string(sent), "\n--- tool ")
	return results
}

func (p *project) write(files map[string]string) {
	p.t.Helper()
	for name, content := range files {
		path := filepath.Join(p.Dir, name)
		if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
			path = filepath.Join(p.Home, rest)
		}
		if err := writeFile(path, content); err != nil {
			p.t.Fatal(err)
		}
	}
}

// udpClient prints its own address. With an argument it then sends a datagram, until that is answered or refused.
const udpClient = `import socket, sys
s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
s.connect(("192.0.2.7", 7))
print("I am", s.getsockname()[0])
s.settimeout(0.1)
while sys.argv[1:]:
    s.send(b"ping")
    try:
        sys.exit(s.recv(99).decode())
    except socket.timeout:
        pass
`

func TestTheNetworkGate(t *testing.T) {
	for _, program := range []string{"curl", "node", "python3", "bash"} {
		testenv.Need(t, program)
	}
	if !isolated(t) {
		return
	}
	web := startInternet(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "page of "+r.Host+"\n") }))
	clients := `curl -sS http://$1/curl
python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())' http://$1/python
node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' http://$1/node
`
	inBothSandboxes(t, func(t *testing.T, wrapper []string) {
		p := newProject(t)
		p.needObserver()
		p.write(map[string]string{"clients.sh": clients, "udp.py": udpClient, "~/.config/opencode/opencode.json": `{"sandbox": {"hosts": ["*.docs.test"]}}`})
		if err := p.Repo(); err != nil {
			t.Fatal(err)
		}
		if err := p.Command("git", "remote", "add", "origin", "git@forge.test:app.git").Run(); err != nil {
			t.Fatal(err)
		}
		p.wrapper = wrapper

		p.perform(nil, "sh clients.sh api.docs.test", "sh clients.sh forge.test", "sh clients.sh localhost", "sh clients.sh app.localhost",
			"http://127.0.0.1/webfetch", "http://api.docs.test/webfetch")
		heard := web.record()
		for _, host := range []string{"api.docs.test", "forge.test", "localhost", "app.localhost"} {
			if want := fmt.Sprintf("%s/curl %[1]s/python %[1]s/node", host); slices.ContainsFunc(strings.Fields(want), func(r string) bool { return !strings.Contains(heard, r) }) {
				t.Errorf("%s is free, but the servers heard only:\n%s", host, heard)
			}
		}
		if !strings.Contains(heard, "127.0.0.1/webfetch") || !strings.Contains(heard, "api.docs.test/webfetch") {
			t.Errorf("webfetch does not agree with the gate:\n%s", heard)
		}
		if strings.Contains(heard, "localhost.") {
			t.Errorf("the DNS server was asked for this machine:\n%s", heard)
		}

		if sent := p.perform(nil, "python3 udp.py"); !strings.Contains(sent, "I am 192.0.2.") || strings.Contains(sent, "approval") {
			t.Errorf("a probe for the local address gave:\n%s", sent)
		}
		if sent := p.perform([]string{"--yes"}, "python3 udp.py send"); !strings.Contains(sent, "echo of ping") {
			t.Errorf("an approved datagram gave:\n%s", sent)
		}
		web.record()

		sent := p.perform(nil, "python3 udp.py send", "sh clients.sh drop.test", "sh clients.sh 192.0.2.9", "http://fetch.test/", "git remote add mine http://added.test/a && curl http://added.test/",
			`python3 -c 'import socket; socket.socket(2, 2).sendto(bytes([0,0,1,0,0,1,0,0,0,0,0,0,4]) + b"data" + bytes([0,0,1,0,1]), ("192.0.2.53", 53))'`,
			`printf '\0\0\1\0\0\1\0\0\0\0\0\0\4more\0\0\1\0\1' > /dev/udp/192.0.2.53/53; sleep 0.1`)
		sent += p.perform(nil, "curl http://added.test/")
		if heard := web.record(); heard != "\n" {
			t.Errorf("nothing should have left, but the servers heard:\n%s", heard)
		}
		for _, host := range []string{"drop.test", "192.0.2.7", "192.0.2.9", "fetch.test", "added.test", "data"} {
			if !strings.Contains(sent, "network "+host+" needs approval") {
				t.Errorf("%s is not named in:\n%s", host, sent)
			}
		}

		if sent := p.perform([]string{"--yes"}, "sh clients.sh drop.test"); strings.Count(sent, "page of drop.test") != 3 {
			t.Errorf("--yes did not answer:\n%s", sent)
		}
		p.write(map[string]string{"~/.config/opencode/opencode.json": `{"sandbox": {"network": false}}`})
		web.record()
		if sent := p.perform([]string{"--yes"}, "sh clients.sh 192.0.2.9"); web.record() != "\n" || !strings.Contains(sent, "sandbox.network") {
			t.Errorf("the network is not off:\n%s", sent)
		}
	})
}
