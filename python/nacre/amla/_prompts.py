"""What a model is told."""

UTILITIES = "grep, jq, tr, head, tail, sort, uniq, wc, cut, cat, echo, ls, sed, awk"

DESCRIPTION = f"""\
Execute code in a secure sandbox.

With language="javascript", the code may use async/await to call tools, as in `await toolName({{param: "value"}})`,
and the virtual filesystem, as in `await fs.readFile('/workspace/data.json')`.

With language="shell", the code is bash, with pipes and utilities such as {UTILITIES}.
"""

_JAVASCRIPT = """\
Each function takes one object and must be awaited (async/await). You see what you print with console.log().

**IMPORTANT: Batch your work. Put multiple operations in a single tool call, with loops:**
```javascript
const results = [];
for (const id of ["a1", "b2", "c3"]) {
    results.push(await lookUp({id}));
}
console.log(JSON.stringify(results));
```

Variables do not last from call to call, but the virtual filesystem does:
```javascript
await fs.writeFile("/workspace/results.json", JSON.stringify(results));
```"""

_SHELL = f"""\
Run bash, with pipes, over the same files. The utilities include {UTILITIES}.
```shell
cat /workspace/results.json | jq '.[].name' | sort | head -5
```"""

ONE_TOOL = f"""\
## Sandbox Tool Usage

The `sandbox` tool executes code in isolation. Both of its parameters are required:
- `code`: what to run
- `language`: "javascript" or "shell"

### JavaScript Mode (language="javascript")
{_JAVASCRIPT}

### Shell Mode (language="shell")
{_SHELL}"""

TWO_TOOLS = f"""\
## Code Execution Tools

There are two code execution tools, which share their files.

### sandbox_js - JavaScript Execution
{_JAVASCRIPT}

### sandbox_shell - Shell Command Execution
{_SHELL}

### When to Use Which Tool
- **sandbox_js**: to call functions, and for any logic
- **sandbox_shell**: to search, filter and sort files"""

JAVASCRIPT_TOOL = (
    "Execute JavaScript code in a secure sandbox. Call functions with async/await; print with console.log()."
)
SHELL_TOOL = f"Execute shell commands in a secure sandbox: bash, with pipes and utilities such as {UTILITIES}."

CODEACT = """\
Solve the task by writing JavaScript, which runs in a secure sandbox where your tools are async functions.
It has async/await, a virtual filesystem and shell utilities (grep, jq, sort, uniq, head, tail, wc, cut, tr).
Files last from one piece of code to the next; variables do not.

{tool_descriptions}

## Examples

Call a tool with one object, and print what you need to see:
```javascript
const order = await find_order({{ id: "A-17" }});
console.log(order.status);
```

Keep a large result in a file, and pick from it with the shell. Every `fs` function is async:
```javascript
await fs.writeFile('/tmp/orders.json', JSON.stringify(await list_orders({{ year: 2024 }})));
const {{ stdout }} = await shell("jq 'map(.total) | add' /tmp/orders.json");
console.log(stdout.trim());
```

Put your code in one fenced block, and print its final output with console.log().
"""
