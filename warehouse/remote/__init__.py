"""A store in an S3 bucket. Commands work on a local copy, which fetches what they read and publishes what they write.

The bucket is laid out as a store's folder is, with two additions:

    unfinished/RUN/     a run that is not sealed: its files by hash, and the state.json that names them
    incoming/HASH/      what an entry of the chain needs beside it, until that is in its place
"""
