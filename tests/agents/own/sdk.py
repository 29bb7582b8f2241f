"""A tool loop on each provider's official client, with no tracing: `sdk.py PROTOCOL plain|stream TURN...`."""

import json
import os
import sys

import shop

protocol, streams, turns = sys.argv[1], sys.argv[2] == "stream", sys.argv[3:]
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
NAMES, PROMPT, history = ("lookup_order", "issue_refund"), "You work at a shop.", []


def run(name, arguments):
    return json.dumps(getattr(shop, name)(**arguments))


def chat(text):
    import openai

    client = openai.AzureOpenAI(api_version="2024-10-21") if protocol == "azure" else openai.OpenAI()
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in NAMES]
    history.append({"role": "user", "content": text})
    while True:
        request = {"model": "large", "messages": [{"role": "system", "content": PROMPT}, *history], "tools": tools}
        if streams:
            chunks = [chunk.choices[0].delta for chunk in client.chat.completions.create(**request, stream=True)]
            said, calls = "".join(d.content or "" for d in chunks), [c for d in chunks for c in d.tool_calls or ()]
        else:
            message = client.chat.completions.create(**request).choices[0].message
            said, calls = message.content, message.tool_calls or []
        history.append({"role": "assistant", "content": said, "tool_calls": [call.model_dump() for call in calls]})
        for call in calls:
            result = run(call.function.name, json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": result})
        if not calls:
            return said


def responses(text):
    import openai

    client, new = openai.OpenAI(), text
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    while new:
        request = {"model": "large", "instructions": PROMPT, "input": new, "tools": tools}
        request |= {"previous_response_id": history[-1]} if history else {}
        if streams:
            with client.responses.stream(**request) as stream:
                response = stream.get_final_response()
        else:
            response = client.responses.create(**request)
        history.append(response.id)
        new = [
            {"type": "function_call_output", "call_id": c.call_id, "output": run(c.name, json.loads(c.arguments))}
            for c in response.output
            if c.type == "function_call"
        ]
    return response.output_text


def messages(text):
    import anthropic

    client, new = anthropic.Anthropic(), text
    tools = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    while new:
        history.append({"role": "user", "content": new})
        request = {"model": "large", "system": PROMPT, "messages": history, "tools": tools, "max_tokens": 100}
        if streams:
            with client.messages.stream(**request) as stream:
                content = stream.get_final_message().content
        else:
            content = client.messages.create(**request).content
        history.append({"role": "assistant", "content": content})
        uses = [block for block in content if block.type == "tool_use"]
        new = [{"type": "tool_result", "tool_use_id": use.id, "content": run(use.name, use.input)} for use in uses]
    return content[0].text


def gemini(text):
    from google import genai

    if not history:
        client = genai.Client()  # with Python functions as tools, this client runs them itself
        config = {"system_instruction": PROMPT, "tools": [shop.lookup_order, shop.issue_refund]}
        history.extend([client, client.chats.create(model="large", config=config)])
    if streams:
        return "".join(chunk.text or "" for chunk in history[1].send_message_stream(text))
    return history[1].send_message(text).text


assert os.environ["OPENAI_API_KEY"] != "the-real-key"
for turn in turns:
    print(globals()[protocol.replace("azure", "chat")](turn))
