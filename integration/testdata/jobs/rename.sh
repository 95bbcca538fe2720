# needs: python3
mkdir -p a/folder b "$TMPDIR/c"
echo done > a/folder/file
python3 - <<'END'
import os

temporary = os.environ["TMPDIR"] + "/c/file"
os.rename("a/folder", "b/folder")
os.rename("b/folder/file", temporary)
os.rename(temporary, "a/file")
END
cat a/file
