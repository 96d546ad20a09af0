// dotmem's plugin for OpenCode. `dotmem init` writes this file, and `dotmem uninstall` removes it.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"

const { python, entry, mcp, readingTools, gone } = __INSTALLATION__

// Never rejects: an error thrown in a plugin would fail the user's prompt or the agent's tool call.
const runHook = (payload) =>
  new Promise((resolve, reject) => {
    const options = { cwd: payload.cwd, stdio: ["pipe", "pipe", "ignore"], timeout: 30_000, windowsHide: true }
    const child = spawn(python, ["-E", "-S", entry, "opencode"], options)
    const chunks = []
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.on("close", () => resolve(Buffer.concat(chunks).toString() || "{}"))
    child.on("error", reject)
    child.stdin.on("error", reject).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))

export const Dotmem = async ({ directory, client }) => {
  const warn = (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})

  if (!existsSync(python) || !existsSync(entry)) {
    const warned = new Set()
    return {
      "chat.message": async ({ sessionID }) => {
        if (!warned.has(sessionID)) warn(gone)
        warned.add(sessionID)
      },
    }
  }

  const parents = new Map() // a subagent is a session of its own
  const briefings = new Map() // what each session is told with every request
  const endings = new Map() // how each turn under way would end if it ended now
  let queue = Promise.resolve() // OpenCode does not wait for `event` handlers, so this keeps them in order

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)

  const send = (id, fields) => {
    const payload = { session: rootOf(id), subagent: parents.has(id) ? id : "", cwd: directory, ...fields }
    queue = queue.then(async () => {
      const { context = "", notice } = await runHook(payload)
      if (notice) warn(notice)
      return context
    })
    return queue
  }

  const brief = (id, source) => briefings.set(id, send(id, { kind: "start", text: source }))

  // The turn goes on, so the agent's last words were not its answer.
  const goOn = (id) => {
    const text = endings.get(id)?.text
    if (!text) return
    endings.set(id, { kind: "answer", text: "" })
    if (!parents.has(id)) send(id, { kind: "said", text })
  }

  const endTurn = (id) => {
    if (endings.has(id)) send(id, endings.get(id))
    endings.delete(id)
  }

  return {
    config: async (config) => {
      config.mcp = { dotmem: { type: "local", command: mcp }, ...config.mcp }
      if (config.permission?.["*"] === "ask") {
        for (const tool of readingTools) config.permission[`dotmem_${tool}`] ??= "allow"
      }
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      // A resumed session starts afresh too, because its system prompt is not stored.
      if (!briefings.has(sessionID)) brief(sessionID, "startup")
      goOn(sessionID)
      endings.set(sessionID, { kind: "answer", text: "" })
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const text = await send(sessionID, { kind: "prompt", text: typed.map((part) => part.text).join("\n") })
      const { id, messageID } = parts.at(-1)
      if (text) parts.push({ id: `${id}m`, messageID, sessionID, type: "text", text, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await briefings.get(sessionID)
      if (text) system.push(text)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!result) return
      goOn(sessionID)
      const { output, content, metadata } = result
      const text = await send(sessionID, { kind: "tool", tool, args, result: { output, content, metadata } })
      if (text && typeof output === "string") result.output += `\n\n${text}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      goOn(sessionID)
      if (endings.has(sessionID)) endings.set(sessionID, { kind: "answer", text })
    },

    event: async ({ event: { type, properties } }) => {
      const { sessionID, info, part } = properties ?? {}
      if (type === "session.created" && info.parentID) {
        parents.set(info.id, info.parentID)
      } else if (type === "message.part.updated" && part.state?.status === "error") {
        // A tool that throws skips `tool.execute.after`.
        goOn(part.sessionID)
        send(part.sessionID, { kind: "tool", tool: part.tool, args: part.state.input, error: part.state.error })
      } else if (type === "session.error" && endings.has(sessionID)) {
        goOn(sessionID)
        endings.set(sessionID, { kind: "abort" })
      } else if (type === "session.idle") {
        endTurn(sessionID)
      } else if (type === "session.compacted") {
        if (endings.has(sessionID)) endings.set(sessionID, { kind: "answer", text: "" }) // that text was the summary
        send(sessionID, { kind: "compact" })
        brief(sessionID, "compact")
      }
    },

    dispose: async () => {
      for (const id of briefings.keys()) {
        endTurn(id)
        if (!parents.has(id)) send(id, { kind: "end" })
      }
      await queue
    },
  }
}
