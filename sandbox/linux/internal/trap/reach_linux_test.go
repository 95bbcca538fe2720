package trap

import (
	"net/netip"
	"testing"
)

func TestMetadataAddresses(t *testing.T) {
	for address, want := range map[string]bool{
		"169.254.169.254": true, "fe80::a9fe:a9fe": true, "fd00:ec2::254": true, "fd20:ce::254": true, "100.100.100.200": true,
		"168.63.129.16": true, "192.0.2.1": false, "100.100.100.100": false, "2001:db8::254": false,
	} {
		if got := isMetadata(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
