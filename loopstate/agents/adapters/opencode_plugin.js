// loopstate's gate and guard, for OpenCode. `loopstate init --agent opencode` wrote this file.
import { spawnSync } from "node:child_process"
import { appendFileSync } from "node:fs"

const HOOK = `command -v loopstate >/dev/null ||
  PATH="$PATH:$(git rev-parse --git-common-dir 2>/dev/null)/loopstate/bin"
exec loopstate hook opencode`
const CANNOT_START =
  "this hook cannot start loopstate, so no loop is gated or guarded here. " +
  "Install it, and run loopstate init in this clone."

export const Loopstate = async ({ client, directory }) => {
  const parents = new Map() // of subagents' sessions
  const callLogs = new Map() // of the sessions in which a loop is at work
  const models = new Map() // of each session's last request

  const topOf = (session) => (parents.has(session) ? topOf(parents.get(session)) : session)

  const ask = (name, session, fields = {}) => {
    const event = { hook_event_name: name, session_id: topOf(session), cwd: directory, ...fields }
    if (parents.has(session)) event.agent_id = session
    const input = JSON.stringify(event)
    const hook = spawnSync("/bin/sh", ["-c", HOOK], { input, cwd: directory, encoding: "utf8" })
    if (hook.status !== 0 && hook.status !== 2) {
      const isLoop = process.env.LOOPSTATE_LOOP || /^"?\[loop:/.test(fields.prompt ?? "")
      return isLoop ? { denial: CANNOT_START } : { for_person: CANNOT_START }
    }
    const answer = hook.stdout ? JSON.parse(hook.stdout) : {}
    if (hook.status === 2) answer.denial ??= hook.stderr
    if (answer.call_log) callLogs.set(topOf(session), answer.call_log)
    return answer
  }

  const record = (session, row) => {
    const path = callLogs.get(topOf(session))
    if (path) appendFileSync(path, JSON.stringify(row) + "\n")
  }

  const end = (name, session, fields) => {
    if (!callLogs.delete(session)) return
    ask(name, session, fields)
  }

  const show = (message) => {
    console.error(message)
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.filter((part) => part.type === "text")
      const answer = ask("chat.message", sessionID, { prompt: texts[0]?.text ?? "" })
      if (answer.denial || answer.for_person) show(answer.denial ?? answer.for_person)
      if (answer.denial) throw new Error(answer.denial)
      if (answer.for_agent && texts.length) texts.at(-1).text += "\n\n" + answer.for_agent
    },
    "chat.params": async ({ sessionID, agent, model }) => {
      if (agent === "title") record(sessionID, { type: "hidden" })
      else models.set(sessionID, `${model.providerID}/${model.id}`)
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const answer = ask("tool.execute.before", sessionID, { tool_name: tool, tool_input: args })
      if (answer.ends_turn) client.session.abort({ path: { id: topOf(sessionID) } }).catch(() => {})
      if (answer.denial) throw new Error(answer.denial)
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.LOOPSTATE_OPENCODE_SESSION = topOf(sessionID)
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID)
      } else if (type === "message.part.updated" && properties.part.type === "step-finish") {
        const { part } = properties
        record(part.sessionID, { ...part, model: models.get(part.sessionID) })
      } else if (type === "session.error") {
        end(type, properties.sessionID, { error: properties.error })
      } else if (type === "session.idle") {
        end(type, properties.sessionID)
      }
    },
    dispose: async () => {
      for (const session of [...callLogs.keys()]) end("dispose", session)
    },
  }
}
