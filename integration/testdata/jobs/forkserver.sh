# needs: python3
cat > pool.py <<'END'
import multiprocessing

if __name__ == "__main__":
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
    print("done")
END
python3 pool.py
