//go:build release

package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// The names that the registries require.
const (
	version       = "0.1.0"
	platform      = runtime.GOOS + "_" + runtime.GOARCH
	programName   = projectName + "_v" + version
	zipName       = projectName + "_" + version + "_" + platform + ".zip"
	manifestName  = projectName + "_" + version + "_manifest.json"
	sumsName      = projectName + "_" + version + "_SHA256SUMS"
	signatureName = sumsName + ".sig"
)

// assets are the files of a release, by name.
type assets map[string][]byte

func TestRegistry(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "darwin" {
		t.Skip("SSL_CERT_FILE cannot make the CLI trust the test's registry on macOS")
	}
	const passphrase = "a throwaway key"
	owner, stranger := newSigner(t, passphrase), newSigner(t, "")
	genuine := buildRelease(t, owner, passphrase)

	if want := checksums(genuine); !bytes.Equal(genuine[sumsName], want) {
		t.Errorf("%s holds\n%swant\n%s", sumsName, genuine[sumsName], want)
	}
	if bytes.HasPrefix(genuine[signatureName], []byte("-----")) {
		t.Error("the signature is armoured")
	}
	archive, err := zip.NewReader(bytes.NewReader(genuine[zipName]), int64(len(genuine[zipName])))
	must(t, err)
	var names []string
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	if want := []string{"LICENSE", programName}; !slices.Equal(slices.Sorted(slices.Values(names)), want) {
		t.Errorf("the zip holds %q, want %q", names, want)
	}

	tamperedZip := maps.Clone(genuine)
	tamperedZip[zipName] = append(slices.Clone(genuine[zipName]), 0) // It would still unpack.
	tamperedSums := maps.Clone(tamperedZip)
	tamperedSums[sumsName] = checksums(tamperedZip)
	signedByStranger := maps.Clone(genuine)
	signedByStranger[signatureName] = stranger.sign(genuine[sumsName])

	for _, cli := range clis {
		t.Run(cli+"/genuine", func(t *testing.T) {
			p := projectWithRegistry(t, cli, genuine, owner)
			p.want(0, "signed, key ID "+owner.keyID(), "init")
			p.applies()
		})
		for _, refused := range []struct {
			name, reason string
			release      assets
		}{
			{"tampered zip", "incorrect checksum", tamperedZip},
			{"tampered zip and checksums", "invalid signature", tamperedSums},
			{"signed by a stranger", "unknown issuer", signedByStranger},
		} {
			t.Run(cli+"/"+refused.name, func(t *testing.T) {
				projectWithRegistry(t, cli, refused.release, owner).want(1, refused.reason, "init")
			})
		}
	}
}

// buildRelease runs GoReleaser on a tagged clone. Its configuration is the real one, less the other platforms.
func buildRelease(t *testing.T, key signer, passphrase string) assets {
	t.Helper()
	clone := freshClone(t)
	env := append(newHome(t), "GNUPGHOME="+key.home, "GPG_FINGERPRINT="+key.fingerprint, "GPG_PASSPHRASE="+passphrase)
	config := targetList.ReplaceAll(read(t, clone, ".goreleaser.yml"), []byte("targets: ["+platform+"]"))
	must(t, os.WriteFile(filepath.Join(clone, ".goreleaser.yml"), config, 0o644))
	run(t, clone, env, "sh", "-ec", `
		git init
		git remote add origin "https://localhost/owner/$1"
		git add .
		git -c user.name=test -c user.email=test@localhost commit -m Release
		git tag "v$2"`, "sh", projectName, version)
	run(t, clone, env, "goreleaser", "check")
	run(t, clone, env, "goreleaser", "release", "--skip=publish")

	// The manifest gets its name only as it is uploaded.
	release := assets{manifestName: read(t, clone, "terraform-registry-manifest.json")}
	for _, name := range []string{zipName, sumsName, signatureName} {
		release[name] = read(t, filepath.Join(clone, "dist"), name)
	}
	return release
}

func checksums(release assets) (sums []byte) {
	for _, name := range slices.Sorted(slices.Values([]string{zipName, manifestName})) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(release[name]), name)
	}
	return sums
}

// projectWithRegistry serves a release by the provider registry protocol, and returns a project that asks for it.
func projectWithRegistry(t *testing.T, cli string, release assets, registered signer) project {
	t.Helper()
	var manifest struct {
		Metadata struct {
			Protocols json.RawMessage `json:"protocol_versions"`
		}
	}
	must(t, json.Unmarshal(release[manifestName], &manifest))
	before, _, _ := strings.Cut(string(release[sumsName]), "  "+zipName)
	zipSum := before[strings.LastIndexByte(before, '\n')+1:]
	target := fmt.Sprintf(`"os": %q, "arch": %q`, runtime.GOOS, runtime.GOARCH)

	routes := http.NewServeMux()
	serve := func(path, contentType string, body []byte) {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			_, _ = w.Write(body)
		})
	}
	for name, content := range release {
		serve("/files/"+name, "application/octet-stream", content)
	}
	serve("/.well-known/terraform.json", "application/json", []byte(`{"providers.v1": "/v1/"}`))
	serve("/v1/"+providerPath+"/versions", "application/json", fmt.Appendf(nil,
		`{"versions": [{"version": %q, "protocols": %s, "platforms": [{%s}]}]}`, version, manifest.Metadata.Protocols, target))
	serve("/v1/"+providerPath+"/"+version+"/download/"+runtime.GOOS+"/"+runtime.GOARCH, "application/json", fmt.Appendf(nil,
		`{%s, "protocols": %s, "filename": %q, "shasum": %q,
		  "download_url": %q, "shasums_url": %q, "shasums_signature_url": %q,
		  "signing_keys": {"gpg_public_keys": [{"key_id": %q, "ascii_armor": %q}]}}`,
		target, manifest.Metadata.Protocols, zipName, zipSum,
		"/files/"+zipName, "/files/"+sumsName, "/files/"+signatureName,
		registered.keyID(), registered.gpg("--armor", "--export")))
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)

	roots := filepath.Join(t.TempDir(), "roots.pem")
	must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	return newProject(t, cli, server.Listener.Addr().String()+"/"+providerPath, append(newHome(t), "SSL_CERT_FILE="+roots))
}
