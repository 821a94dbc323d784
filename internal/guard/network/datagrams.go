package network

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// maxDatagram is the most that UDP carries at once.
const maxDatagram = 1 << 16

// Deferred returns a socket that stands in for a UDP socket connected to an address, and that calls
// judge only when something is sent. Programs connect such a socket just to learn their own address.
func Deferred(to netip.AddrPort, judge func() error) (*os.File, error) {
	far, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to)) // which sends nothing
	if err != nil {
		return nil, err
	}
	theirs, ours, err := datagramPair(far.LocalAddr().(*net.UDPAddr).IP)
	if err != nil {
		return nil, errors.Join(err, far.Close())
	}
	go passAnswers(ours, far)
	go func() {
		defer far.Close()
		defer ours.Close()
		for message := make([]byte, maxDatagram); ; {
			_ = ours.SetReadDeadline(time.Now().Add(idleLimit))
			n, err := ours.Read(message)
			if errors.Is(err, os.ErrDeadlineExceeded) && isTaken(ours.(replier).peer) {
				continue
			}
			if err != nil || judge() != nil {
				return
			}
			_, _ = far.Write(message[:n]) // UDP promises no delivery
		}
	}()
	return theirs, nil
}

func passAnswers(to, from net.Conn) {
	for message := make([]byte, maxDatagram); ; {
		n, err := from.Read(message)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			_, _ = to.Write(message[:n]) // the command may have gone
		}
	}
}

// isTaken reports whether a socket still has an address, since UDP does not tell when one is closed.
func isTaken(address net.Addr) bool {
	probe, err := net.ListenUDP("udp", address.(*net.UDPAddr))
	return err != nil || probe.Close() != nil
}
