"""The names of imp's built-in tools, by what they can do. The guard trusts these, so nobody may reuse one."""

LOOKUPS = ("search_knowledge", "read_knowledge", "recall", "plan_status", "query_trace", "query_database")
NOTES = ("remember", "forget")
FETCH = "fetch_url"
BUILT_IN = (*LOOKUPS, *NOTES, FETCH)
