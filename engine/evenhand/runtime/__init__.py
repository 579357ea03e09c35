"""Processes, the cache, the cluster, time limits and compilation."""
