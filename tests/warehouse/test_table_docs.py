"""The former name of `python -m tests.docs.generate`."""

if __name__ == "__main__":
    import subprocess
    import sys

    subprocess.run([sys.executable, "-m", "tests.docs.generate"], check=True)
