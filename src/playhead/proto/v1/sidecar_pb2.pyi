from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Action(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACTION_UNSPECIFIED: _ClassVar[Action]
    ACTION_SERVE: _ClassVar[Action]
    ACTION_RAISE: _ClassVar[Action]
    ACTION_RUN: _ClassVar[Action]
    ACTION_BLOCK: _ClassVar[Action]
ACTION_UNSPECIFIED: Action
ACTION_SERVE: Action
ACTION_RAISE: Action
ACTION_RUN: Action
ACTION_BLOCK: Action

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CallToolRequest(_message.Message):
    __slots__ = ("tool", "arguments_json", "call_id", "defaults_json", "server", "control_flow")
    TOOL_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_JSON_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_JSON_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    CONTROL_FLOW_FIELD_NUMBER: _ClassVar[int]
    tool: str
    arguments_json: str
    call_id: str
    defaults_json: str
    server: str
    control_flow: bool
    def __init__(self, tool: _Optional[str] = ..., arguments_json: _Optional[str] = ..., call_id: _Optional[str] = ..., defaults_json: _Optional[str] = ..., server: _Optional[str] = ..., control_flow: _Optional[bool] = ...) -> None: ...

class CallToolResponse(_message.Message):
    __slots__ = ("action", "result_json", "text", "error", "error_type", "ticket")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_TYPE_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    action: Action
    result_json: str
    text: str
    error: str
    error_type: str
    ticket: int
    def __init__(self, action: _Optional[_Union[Action, str]] = ..., result_json: _Optional[str] = ..., text: _Optional[str] = ..., error: _Optional[str] = ..., error_type: _Optional[str] = ..., ticket: _Optional[int] = ...) -> None: ...

class ReportResultRequest(_message.Message):
    __slots__ = ("ticket", "result_json", "error", "error_type")
    TICKET_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ERROR_TYPE_FIELD_NUMBER: _ClassVar[int]
    ticket: int
    result_json: str
    error: str
    error_type: str
    def __init__(self, ticket: _Optional[int] = ..., result_json: _Optional[str] = ..., error: _Optional[str] = ..., error_type: _Optional[str] = ...) -> None: ...

class ClaimRequest(_message.Message):
    __slots__ = ("hooked", "control_flow", "unhooked")
    HOOKED_FIELD_NUMBER: _ClassVar[int]
    CONTROL_FLOW_FIELD_NUMBER: _ClassVar[int]
    UNHOOKED_FIELD_NUMBER: _ClassVar[int]
    hooked: _containers.RepeatedScalarFieldContainer[str]
    control_flow: _containers.RepeatedScalarFieldContainer[str]
    unhooked: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, hooked: _Optional[_Iterable[str]] = ..., control_flow: _Optional[_Iterable[str]] = ..., unhooked: _Optional[_Iterable[str]] = ...) -> None: ...

class DeclineRequest(_message.Message):
    __slots__ = ("tool", "call_id", "reason")
    TOOL_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    tool: str
    call_id: str
    reason: str
    def __init__(self, tool: _Optional[str] = ..., call_id: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...
