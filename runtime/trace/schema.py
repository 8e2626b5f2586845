"""The tables: impactus's, plus our columns. `PRAGMA user_version` numbers our additions."""

import sqlite3

VERSION = 3

_TABLES = {
    "sessions": """fda_id TEXT PRIMARY KEY, fda_name TEXT, request TEXT, status TEXT, engineer TEXT,
        started_at TEXT, ended_at TEXT, total_tokens INTEGER DEFAULT 0, total_cost REAL DEFAULT 0""",
    "phases": """phase_id TEXT PRIMARY KEY, fda_id TEXT, seq INTEGER, name TEXT, kind TEXT, owner TEXT,
        description TEXT, status TEXT DEFAULT 'fail', attempt INTEGER DEFAULT 0, error TEXT,
        started_at TEXT, ended_at TEXT""",
    "events": """event_id TEXT PRIMARY KEY, fda_id TEXT, phase_id TEXT, parent_id TEXT, type TEXT,
        name TEXT, payload_json TEXT, tokens INTEGER, started_at TEXT, ended_at TEXT""",
    "envelopes": """envelope_id TEXT PRIMARY KEY, fda_id TEXT, phase_id TEXT, agent TEXT, output_type TEXT,
        payload_json TEXT, valid INTEGER, attempt INTEGER, created_at TEXT""",
    "gate_results": """id INTEGER PRIMARY KEY AUTOINCREMENT, fda_id TEXT, phase_id TEXT, attempt INTEGER,
        gate TEXT, passed INTEGER, violations_json TEXT, checks_json TEXT, created_at TEXT""",
    "processes": """id INTEGER PRIMARY KEY AUTOINCREMENT, fda_id TEXT, kind TEXT, name TEXT, pid INTEGER,
        command TEXT, started_at TEXT, ended_at TEXT""",
    "agent_sessions": """fda_id TEXT, agent TEXT, coding_agent TEXT, model TEXT, session_id TEXT,
        context_tokens INTEGER, context_window INTEGER, created_at TEXT, last_used_at TEXT,
        PRIMARY KEY (fda_id, agent)""",
}

# Columns that an older trace may lack. Readers see them as NULL until a run adds them.
ADDED = {
    "sessions": {
        "outcome": "TEXT",
        "outcome_reason": "TEXT",
        "commit_sha": "TEXT",
        "waiting_branch": "TEXT",
        "waits_until": "TEXT",
        "waits_for": "TEXT",
        "estimated_cost": "REAL DEFAULT 0",
        "uncounted": "INTEGER DEFAULT 0",
        "unpriced": "INTEGER DEFAULT 0",
        "evidence": "TEXT",
        "pr_url": "TEXT",
        "race": "TEXT",
    },
    "phases": {"tree_before": "TEXT", "tree_after": "TEXT"},
    "processes": {"pid_started": "REAL"},
}


def field(name: str) -> str:
    """Of an event's payload. An index serves only a query that spells its expressions the same way."""
    return f"json_extract(payload_json, '$.{name}')"


IS_SPEND = "type IN ('agent_end', 'agent_spend') AND json_valid(payload_json)"
# A check that ran on the run's own work.
IS_CHECK = f"""type = 'tool_call' AND name GLOB 'quality:*'
    AND CASE WHEN json_valid(payload_json) THEN coalesce({field("about")}, '') = '' END"""
IS_RED_CHECK = f"""{IS_CHECK}
    AND CASE WHEN json_valid(payload_json) THEN coalesce({field("passed")}, 0) IN (0, '') END"""
IS_REJECTION = """valid
    AND CASE WHEN json_valid(payload_json) THEN json_type(payload_json, '$.approved') = 'false' END"""
REPAIRS = ("fix", "revise", "prove", "continue")  # in the names of such phases
MAY_REPAIR = "kind = 'agent' AND (" + " OR ".join(f"instr(name, '{word}')" for word in REPAIRS) + ")"
TASK = "CASE WHEN json_valid(payload_json) THEN json_extract(payload_json, '$.task') END"  # of a run_start
# impactus's names where it has the same index, so that none is built twice.
_INDEXES = {
    "idx_phases_evolution_fda": "phases (fda_id, seq)",
    "idx_events_evolution_fda": "events (fda_id)",
    "idx_events_evolution_fda_type": "events (fda_id, type, name)",
    "idx_envelopes_evolution_fda_created": "envelopes (fda_id, created_at)",
    "idx_gate_results_evolution_fda": "gate_results (fda_id)",
    "idx_sessions_started": "sessions (started_at)",
    "idx_sessions_status": "sessions (status, total_tokens, total_cost, fda_id)",
    "idx_sessions_waiting": "sessions (fda_id) WHERE outcome = 'blocked' OR waiting_branch IS NOT NULL",
    "idx_sessions_pulls": "sessions (fda_id) WHERE pr_url IS NOT NULL",
    "idx_sessions_totals": """sessions
        (fda_id, status, total_tokens, total_cost, estimated_cost, uncounted, unpriced)""",
    "idx_events_task": f"events (fda_id) WHERE type = 'run_start' AND {TASK} IS NOT NULL",
    "idx_processes_fda": "processes (fda_id)",
    "idx_events_prompts": f"""events (fda_id, type, name, tokens, started_at, {field("coding_agent")},
        {field("model")}, {field("cost")}, {field("estimated_cost")}) WHERE {IS_SPEND}""",
    "idx_events_checks": f"events (fda_id, phase_id, name, {field('passed')}) WHERE {IS_CHECK}",
    "idx_events_red": f"events (fda_id, phase_id, name) WHERE {IS_RED_CHECK}",
    "idx_gate_results_failed": "gate_results (fda_id, phase_id, gate) WHERE NOT passed",
    "idx_envelopes_rejections": f"envelopes (fda_id, phase_id) WHERE {IS_REJECTION}",
    "idx_phases_repairs": f"phases (fda_id, name) WHERE {MAY_REPAIR}",
}


def lacks_indexes(db: sqlite3.Connection) -> bool:
    """A new index needs no new VERSION, since an older imp can go on using the file."""
    return not _INDEXES.keys() <= {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


def migrate(db: sqlite3.Connection) -> None:
    """Bring an empty file or an older trace to VERSION. The caller holds a write transaction."""
    for table, columns in _TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
    for table, added in ADDED.items():
        present = {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        for column, kind in added.items():
            if column not in present:
                db.execute(f"ALTER TABLE {table} ADD COLUMN {column} {kind}")
    for name, definition in _INDEXES.items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {definition}")
    db.execute("DROP INDEX IF EXISTS idx_events_spend")  # idx_events_prompts has its rows
    db.execute(f"PRAGMA user_version = {VERSION}")
