package program

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	probesHost = "it only looks up or probes a host"
	// The options of a plain download, which send nothing of the user's.
	plainCurl = `-s -S -f -L -I -i -v -o -O -J -w -m -k -g -N -4 -6 -# -A -r -C -D -X -H --silent --show-error --fail --fail-with-body
		--location --head --include --verbose --output --remote-name --output-dir --create-dirs --write-out --max-time --connect-timeout
		--retry* --compressed --insecure --globoff --no-buffer --no-progress-meter --progress-bar --user-agent --range --continue-at
		--dump-header --proto --tlsv1* --http1* --http2* --max-redirs --max-filesize --request --header --url`
	plainWget    = "-q -O -P -c -S -T -t -n -v -U -4 -6 --quiet --output-document --directory-prefix --continue --spider --timeout --tries --no-verbose --show-progress --server-response --user-agent"
	plainHeaders = "accept accept-language accept-encoding user-agent content-type cache-control range x-github-api-version"
	// storePorts are those of Docker, Elasticsearch, ClickHouse, CouchDB, etcd, Vault, Consul and Kubernetes.
	storePorts = "2375 2376 9200 8123 5984 2379 8200 8500 6443"
)

// requests are the clients of HTTP and of bare sockets.
var requests = []entry{
	{
		names: "curl", read: readCurl, reads: "-K -T --config --upload-file --netrc-file",
		writes: "-D -c --dump-header --cookie-jar --trace --trace-ascii --stderr --etag-save --libcurl --hsts --alt-svc",
		values: `-o -d -F -H -X -u -A -e -b -m -w -x -r -E -C --output --output-dir --data --data-raw --data-binary --data-urlencode --json
			--form --header --request --user --max-time --write-out --connect-timeout --retry --retry-delay --retry-max-time --url
			--user-agent --cookie --referer --range --continue-at --proto --max-redirs --max-filesize --cacert`,
	},
	{
		names: "wget", reads: "-i --input-file --post-file --body-file",
		values: "-U -t -T -e --header --method --post-data --body-data --timeout --tries --user-agent",
		writes: "-O -o -a -P --output-document --output-file --append-output --directory-prefix --save-cookies --warc-file --rejected-log --hsts-file",
		read: func(c *call) {
			if !c.has("-O -P --output-document --directory-prefix --spider") {
				c.add(Modify, shell.Word{Value: "."})
			}
			judgeRequest(c, c.operands, plainWget, c.has("-e -i --execute --input-file --config"), c.has("--post-* --body-*"))
		},
	},
	{names: "nc ncat netcat", values: "-w -G", online: true, exact: true, read: func(c *call) {
		if host, _ := hostOf(c.operand(0)); c.has("-z") && isLoopback(host) {
			c.Online, c.Local = false, true
			c.raise(Routine, "it only tries a port of this machine")
		} else if _, err := strconv.ParseUint(c.operand(1), 10, 16); err == nil && c.has("-z") && c.only("-z -v -w -G -n -4 -6") && len(c.operands) == 2 &&
			!shell.Join(c.operands).Unknown && host != "" && !isMetadata(host) {
			c.raise(Routine, probesHost)
		} else {
			c.raise(Request, "it opens a network connection")
		}
	}},
	{names: "http https xh grpcurl websocat wscat socat telnet ftp lftp mail sendmail", class: Request, why: "it talks to a server", online: true},
	{names: "dig drill delv nslookup host ping ping6 tcping traceroute traceroute6 tracepath mtr whois ssh-keyscan", class: Routine, why: probesHost, online: true},
}

func readCurl(c *call) {
	dir := append(c.valuesOf("--output-dir"), shell.Word{Value: "."})[0]
	urls := append(c.valuesOf("--url"), c.operands...)
	for _, o := range c.options {
		_, file, named := strings.Cut(o.value.Value, "@")
		switch {
		case shell.Listed("-o --output", o.name) && o.value.Value != "-":
			c.add(Write, under(dir, o.value))
		case named && shell.Listed("-d -F -H --data* --json --form --header", o.name):
			file, _, _ = strings.Cut(file, ";")
			c.add(Mention, o.value.With(file))
		}
	}
	saves := c.has("-O --remote-name --remote-name-all")
	for _, url := range urls {
		if file, ok := strings.CutPrefix(url.Value, "file://"); ok {
			c.add(Read, url.With(file))
		} else if saves {
			c.add(Write, under(dir, url.With(path.Base(url.Value))))
		}
	}
	judgeRequest(c, urls, plainCurl, c.has("-x -K --proxy --preproxy --socks* --config --resolve --connect-to --unix-socket --abstract-unix-socket"),
		c.has("-d -F -T --data* --json --form* --upload-file --expand-*"))
}

// judgeRequest tells a request to this machine and a plain download from all others.
func judgeRequest(c *call, urls []shell.Word, plainOptions string, diverted, hasBody bool) {
	c.Online, c.exact = true, true
	methods := shell.Join(c.valuesOf("-X --request --method"))
	method := strings.ToUpper(methods.Value)
	gets := !hasBody && (method == "" || shell.Listed("GET HEAD OPTIONS", method))
	local := len(urls) > 0 && !diverted && !methods.Unknown && !strings.Contains(method, "DELETE")
	plain := local && gets && !slices.ContainsFunc(c.options, func(o option) bool {
		header, _, _ := strings.Cut(strings.ToLower(o.value.Value), ":")
		return !shell.Listed(plainOptions, o.name) || shell.Listed("-H --header -A -U --user-agent", o.name) && o.value.Unknown ||
			shell.Listed("-H --header", o.name) && !shell.Listed(plainHeaders, header)
	})
	for _, url := range urls {
		host, rest := hostOf(url.Value)
		port, _, _ := strings.Cut(strings.TrimPrefix(rest, ":"), "/")
		_, query, _ := strings.Cut(rest, "?")
		c.Internet = c.Internet || host != "" && !diverted && !url.Unknown
		local = local && isLoopback(host) && (gets || !shell.Listed(storePorts, port) && !anyListed("drop reset flush wipe truncate purge destroy delete deploy publish", tokens(rest)))
		plain = plain && host != "" && !url.Unknown && !isMetadata(host) &&
			!anyListed("token key apikey secret password auth sig signature", tokens(query))
	}
	switch {
	case local:
		// The server may be a job of the project, which a held command reaches.
		c.Online, c.Local, c.Submits = false, true, !gets
		c.raise(Routine, "it talks only to a server on this machine")
	case plain:
		c.raise(Download, "")
	case method == "DELETE":
		c.raise(Request, "it deletes something on a server, where undo does not reach")
	default:
		c.raise(Request, "it makes a request that is more than a plain download")
	}
}

// hostOf splits an HTTP address after its host, which is empty for another
// scheme or if there is a user's name.
func hostOf(url string) (host, rest string) {
	if scheme, after, found := strings.Cut(url, "://"); found && !strings.ContainsAny(scheme, "/?") {
		if url = after; !shell.Listed("http https", strings.ToLower(scheme)) {
			return "", ""
		}
	}
	authority := url[:strings.IndexAny(url+"/", "/?#")]
	if strings.ContainsAny(authority, `@\{`) {
		return "", ""
	}
	end := strings.IndexByte(authority+":", ':')
	if strings.HasPrefix(authority, "[") {
		end = strings.IndexByte(authority, ']') + 1
	}
	return strings.ToLower(strings.Trim(url[:end], "[]")), url[end:]
}

// isMetadata reports whether a host may be a cloud's service that hands out credentials.
func isMetadata(host string) bool {
	return strings.HasPrefix(host, "169.254.") || strings.HasSuffix(host, ".internal")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}
