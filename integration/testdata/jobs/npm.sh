# needs: node npm tar
mkdir package
echo '{"name": "local", "version": "1.0.0"}' > package/package.json
echo 'console.log("done")' > package/index.js
tar czf local.tgz package
echo '{"name": "job", "version": "1.0.0"}' > package.json
npm install --offline --no-audit --no-fund --no-update-notifier ./local.tgz >&2
test -d ~/.npm/_cacache
node -e 'require("local")'
