# needs: go
printf 'module example.com/job\ngo 1.22\n' > go.mod
cat > job_test.go <<'END'
package job

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if response, err := http.Get(server.URL); err != nil || response.StatusCode != http.StatusNotFound {
		t.Fatal(response, err)
	}
}
END
# Without optimization the standard library compiles in less time.
go test -vet=off -gcflags=all='-N -l' . >&2
test -d "$(go env GOCACHE)/00"
echo done
