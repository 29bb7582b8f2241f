from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StageRequest(_message.Message):
    __slots__ = ("experiment_json", "cases", "history_json")
    class Case(_message.Message):
        __slots__ = ("id", "session_json", "recorded")
        ID_FIELD_NUMBER: _ClassVar[int]
        SESSION_JSON_FIELD_NUMBER: _ClassVar[int]
        RECORDED_FIELD_NUMBER: _ClassVar[int]
        id: str
        session_json: str
        recorded: bool
        def __init__(self, id: _Optional[str] = ..., session_json: _Optional[str] = ..., recorded: _Optional[bool] = ...) -> None: ...
    EXPERIMENT_JSON_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_JSON_FIELD_NUMBER: _ClassVar[int]
    experiment_json: str
    cases: _containers.RepeatedCompositeFieldContainer[StageRequest.Case]
    history_json: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, experiment_json: _Optional[str] = ..., cases: _Optional[_Iterable[_Union[StageRequest.Case, _Mapping]]] = ..., history_json: _Optional[_Iterable[str]] = ...) -> None: ...

class StageReply(_message.Message):
    __slots__ = ("stage", "error")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    stage: str
    error: str
    def __init__(self, stage: _Optional[str] = ..., error: _Optional[str] = ...) -> None: ...

class TakeRequest(_message.Message):
    __slots__ = ("begin", "ask", "answer", "stop", "finish")
    class Begin(_message.Message):
        __slots__ = ("stage", "case_id", "fingerprints", "alone")
        STAGE_FIELD_NUMBER: _ClassVar[int]
        CASE_ID_FIELD_NUMBER: _ClassVar[int]
        FINGERPRINTS_FIELD_NUMBER: _ClassVar[int]
        ALONE_FIELD_NUMBER: _ClassVar[int]
        stage: str
        case_id: str
        fingerprints: _containers.RepeatedScalarFieldContainer[str]
        alone: bool
        def __init__(self, stage: _Optional[str] = ..., case_id: _Optional[str] = ..., fingerprints: _Optional[_Iterable[str]] = ..., alone: _Optional[bool] = ...) -> None: ...
    class Ask(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Answer(_message.Message):
        __slots__ = ("output",)
        OUTPUT_FIELD_NUMBER: _ClassVar[int]
        output: str
        def __init__(self, output: _Optional[str] = ...) -> None: ...
    class Stop(_message.Message):
        __slots__ = ("status", "reason")
        STATUS_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        status: str
        reason: str
        def __init__(self, status: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...
    class Finish(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    begin: TakeRequest.Begin
    ask: TakeRequest.Ask
    answer: TakeRequest.Answer
    stop: TakeRequest.Stop
    finish: TakeRequest.Finish
    def __init__(self, begin: _Optional[_Union[TakeRequest.Begin, _Mapping]] = ..., ask: _Optional[_Union[TakeRequest.Ask, _Mapping]] = ..., answer: _Optional[_Union[TakeRequest.Answer, _Mapping]] = ..., stop: _Optional[_Union[TakeRequest.Stop, _Mapping]] = ..., finish: _Optional[_Union[TakeRequest.Finish, _Mapping]] = ...) -> None: ...

class TakeReply(_message.Message):
    __slots__ = ("take", "inputs", "stopped", "requests_with_baggage", "requests_without_baggage", "replay_json", "error", "wrong_call")
    TAKE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    STOPPED_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_WITH_BAGGAGE_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_WITHOUT_BAGGAGE_FIELD_NUMBER: _ClassVar[int]
    REPLAY_JSON_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    WRONG_CALL_FIELD_NUMBER: _ClassVar[int]
    take: str
    inputs: _containers.RepeatedScalarFieldContainer[str]
    stopped: bool
    requests_with_baggage: int
    requests_without_baggage: int
    replay_json: str
    error: str
    wrong_call: bool
    def __init__(self, take: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., stopped: _Optional[bool] = ..., requests_with_baggage: _Optional[int] = ..., requests_without_baggage: _Optional[int] = ..., replay_json: _Optional[str] = ..., error: _Optional[str] = ..., wrong_call: _Optional[bool] = ...) -> None: ...
