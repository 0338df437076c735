package daemon

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"

	"tappet/internal/cli/command"
	"tappet/internal/util/descriptors"
	"tappet/internal/util/ports"
)

// ParseListen reads HOST:PORT from the named flag. A port alone means loopback, and an empty host every address.
func ParseListen(flag, text string) (netip.AddrPort, error) {
	if _, err := strconv.ParseUint(text, 10, 16); err == nil {
		text = "127.0.0.1:" + text
	}
	resolved, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || text == "" {
		return netip.AddrPort{}, command.Usagef("%s takes HOST:PORT, not %q", flag, text)
	}
	address := resolved.AddrPort()
	if resolved.IP == nil {
		return netip.AddrPortFrom(netip.IPv4Unspecified(), address.Port()), nil
	}
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port()), nil
}

// Bind listens at the address in the named flag. Beyond loopback it needs certificates or --insecure.
func (s *Self) Bind(flag, text string) (net.Listener, netip.AddrPort, error) {
	address, err := s.Permit(flag, text)
	if err != nil {
		return nil, address, err
	}
	return listen(flag, address, descriptors.Limit()/2)
}

// Listen is for operators' requests, which must not crowd out calls or members.
// It returns the address with the port that the kernel chose, if that was left to it.
func Listen(flag string, address netip.AddrPort) (net.Listener, netip.AddrPort, error) {
	return listen(flag, address, min(1000, descriptors.Limit()/8))
}

// listen keeps a flood from taking the descriptors that the process needs for its own.
func listen(flag string, address netip.AddrPort, connections int) (net.Listener, netip.AddrPort, error) {
	listener, err := ports.Listen(address.String())
	if err != nil {
		return nil, address, fmt.Errorf("%s: %w", flag, err)
	}
	return descriptors.Cap(listener.(*net.TCPListener), connections), netip.AddrPortFrom(address.Addr(),
		uint16(listener.Addr().(*net.TCPAddr).Port)), nil
}

// Permit is Bind for an address on which another program will listen.
func (s *Self) Permit(flag, text string) (netip.AddrPort, error) {
	address, err := ParseListen(flag, text)
	if err == nil && !address.Addr().IsLoopback() && s.Credentials == nil && !s.flags.Insecure {
		err = fmt.Errorf(
			"%s %s is beyond loopback, where anybody could reach it: give --certs, or --insecure if the network is trusted",
			flag,
			text,
		)
	}
	return address, err
}

// Claim checks that a port is free for another program, and picks one if it is zero.
// Release may be called once that program has ended.
func Claim(flag string, address netip.AddrPort) (claimed netip.AddrPort, release func(), err error) {
	release = func() {}
	if address.Port() == 0 {
		port, err := ports.Reserve()
		if err != nil {
			return address, release, err
		}
		address, release = netip.AddrPortFrom(address.Addr(), uint16(port.Port)), port.Release
	}
	if err := ports.CheckFree(address.String()); err != nil {
		release()
		return address, func() {}, fmt.Errorf("%s: %w", flag, err)
	}
	return address, release, nil
}

// Advertised is where others reach what listens at the address.
func (s *Self) Advertised(listen netip.AddrPort) (string, error) {
	text := s.flags.Advertise
	if address, err := netip.ParseAddrPort(text); err == nil {
		return address.String(), nil
	}
	ip, err := netip.ParseAddr(text)
	switch {
	case err == nil:
	case text != "":
		return "", command.Usagef("--advertise takes IP or IP:PORT, not %q", text)
	case !listen.Addr().IsUnspecified():
		ip = listen.Addr()
	default:
		if ip, err = onlyAddress(); err != nil {
			return "", err
		}
	}
	return netip.AddrPortFrom(ip, listen.Port()).String(), nil
}

// engineBridge matches the interfaces that Docker and Podman make for containers. No other machine reaches those.
var engineBridge = regexp.MustCompile(`^(docker\d+|br-[0-9a-f]{12}|(cni-)?podman\d+)$`)

func onlyAddress() (netip.Addr, error) {
	interfaces, err := net.Interfaces()
	var found, onBridges []netip.Addr
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, a := range addresses {
			switch prefix, _ := netip.ParsePrefix(a.String()); {
			case !prefix.Addr().Is4() || !prefix.Addr().IsGlobalUnicast():
			case engineBridge.MatchString(i.Name):
				onBridges = append(onBridges, prefix.Addr())
			default:
				found = append(found, prefix.Addr())
			}
		}
	}
	if found == nil {
		found = onBridges
	}
	if len(found) != 1 {
		return netip.Addr{}, errors.Join(err,
			fmt.Errorf("this machine has the addresses %v: say with --advertise which one others should use", found))
	}
	return found[0], nil
}
