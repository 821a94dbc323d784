package provider

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/provider/signin"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/text"
)

// SetupError means that the settings and credentials lead to no model. Its text says how to connect one.
type SetupError struct{ Message string }

func (e *SetupError) Error() string { return e.Message }

func setupf(format string, args ...any) error { return &SetupError{fmt.Sprintf(format, args...)} }

// ErrorKind says what a caller can do about an [Error].
type ErrorKind string

// The kinds of error.
const (
	Auth     ErrorKind = "auth"     // the credentials were refused
	Overflow ErrorKind = "overflow" // the request does not fit the model's window
	Quota    ErrorKind = "quota"    // out of credit, or rate-limited for too long
	Down     ErrorKind = "down"     // unreachable or failing, after every retry
	Invalid  ErrorKind = "invalid"  // refused for what it is; sending it again will not help
	Filter   ErrorKind = "filter"   // refused by a content filter
)

// Error is a request that failed for good.
type Error struct {
	Kind       ErrorKind
	Status     int               // HTTP; zero if there was none
	Message    string            // one clean line with the cause and the remedy
	Said       string            // the cause alone, in the provider's words if it had any
	Body       string            // of the response, if there was one
	Header     map[string]string // of the response, by lower-case name, without cookies
	Window     int               // the model's real window in tokens, if an overflow error gave it
	Attempts   int
	RetryAfter time.Duration

	retries int // how many this kind of failure deserves
	remedy  string
	// unsupported is the field that the provider says it does not take, if it names one.
	unsupported string
}

func (e *Error) Error() string { return cmp.Or(e.Message, e.Said) }

const (
	allRetries  = math.MaxInt
	slowRetries = 2 // for failures that are slow to show, or unlikely to pass
)

const maxShownBody = 8 << 10

const checkAddress = "Check the provider's baseURL, which usually ends in /v1, and the model's id."

// cause says what happened, without the remedy.
func (e *Error) cause(m *Model) string {
	if e.Status != 0 {
		return text.Line(fmt.Sprintf("%s answered %d: %s", m.Ref, e.Status, m.service.mask(e.Said)), 700)
	}
	return text.Line(fmt.Sprintf("%s: %s", m.Ref, m.service.mask(e.Said)), 700)
}

// explain completes an error for the user.
func (m *Model) explain(e *Error, attempts int) *Error {
	message := strings.TrimRight(e.cause(m), ". ")
	if attempts > 1 {
		message += fmt.Sprintf(" (%d attempts)", attempts)
	}
	e.Message = message + ". " + cmp.Or(e.remedy, m.remedy(e))
	e.Said, e.Attempts = text.Line(m.service.mask(e.Said), 600), attempts
	e.Body = text.Head(strings.ToValidUTF8(m.service.mask(e.Body), "\uFFFD"), maxShownBody)
	for name, value := range e.Header {
		e.Header[name] = text.Line(m.service.mask(value), 200)
	}
	return e
}

func (m *Model) remedy(e *Error) string {
	switch {
	case e.Kind == Quota && strings.Contains(e.Said, noAllowance) && strings.Contains(m.ID, "gemini"):
		free := "gemini-flash-latest" // Google keeps these names pointing at the models of its free tier
		if strings.Contains(m.ID, "flash") && !strings.Contains(m.ID, "lite") {
			free = "gemini-flash-lite-latest"
		}
		if free == m.ID {
			return "This key has no allowance: turn on billing for its project."
		}
		return fmt.Sprintf("This key has no allowance for this model. A free key can use --model %s/%s; for this one, turn on billing.", m.Ref.Provider, free)
	case e.Status == 403 && m.manner.has(keepsFreeModels) && m.Priced() && m.Price().Output == 0:
		return "This provider serves its free models only to its own program: use a paid model."
	case e.Kind == Auth && m.service.plan != nil:
		return signin.Again
	case e.Kind == Auth && m.endpoint.authorize != nil:
		return "Renew the cloud login, and check that it may use this model in this region."
	case e.Kind == Auth && m.service.keyFrom != "":
		return fmt.Sprintf("Check the credentials in %s, or run `reeve auth login %s`.", m.service.keyFrom, m.Ref.Provider)
	case e.Kind == Auth:
		return fmt.Sprintf("Run `reeve auth login %s`, or set apiKey in the provider's options.", m.Ref.Provider)
	case e.Kind == Overflow:
		return "Start a new session, or use a model with a larger window."
	case e.RetryAfter > longestWait:
		return fmt.Sprintf("It asks for a wait of %s: try again then, or set fallback_models.", e.RetryAfter.Round(time.Second))
	case e.Kind == Quota:
		return "Check the account's limits and credit, or set fallback_models."
	case e.Kind == Down:
		return "Try again later, raise maxRetries in the provider's options, or set fallback_models."
	case e.Kind == Filter:
		return "Reword the request, or use another model."
	case text.Mentions(e.Said, "does not support tools", "support tool use", "--jinja", "--enable-auto-tool-choice"):
		return "reeve needs tool calls: turn them on in the server, or use a model that has them."
	case e.Status == 404 || e.Status == 405 || e.Status/100 == 3:
		return checkAddress
	}
	return "Check the model's id and options, or use another model."
}

// unreachable describes a failure below HTTP.
func unreachable(err error, address string) *Error {
	err = httpc.Cause(err)
	e := &Error{Kind: Down, Said: err.Error(), retries: allRetries}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		e.retries, e.remedy = 0, "If this network has its own certificate authority, name its certificate in SSL_CERT_FILE."
	case isDNS && !dns.IsTimeout:
		e.retries, e.remedy = slowRetries, "Check the network, HTTPS_PROXY and the provider's baseURL."
	case errors.Is(err, syscall.ECONNREFUSED):
		e.Said = "the connection to " + hostOf(address) + " was refused"
		e.retries, e.remedy = slowRetries, "Start the server, or correct the provider's baseURL."
	case text.Mentions(e.Said, "invalid header field"):
		e.Kind, e.retries, e.remedy = Invalid, 0, "Remove line breaks and control characters from the key and the headers."
	case text.Mentions(e.Said, "HTTP response to HTTPS client", "redirect"):
		e.Kind, e.retries, e.remedy = Invalid, 0, checkAddress
	}
	return e
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return "the server"
}
