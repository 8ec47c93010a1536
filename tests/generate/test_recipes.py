import json
from collections import Counter

import pytest

from dryline.model.tools import Tool
from dryline.resolver.actions import capability_of


def test_the_core_suite_has_its_stated_shape(dryline, tmp_path):
    assert dryline("recipes", "--json", tmp_path / "recipes.json").code == 0

    listed = json.loads((tmp_path / "recipes.json").read_text())
    assert len({each["id"] for each in listed}) == 28
    assert Counter(each["tier"] for each in listed) == {"common": 10, "advanced": 18}
    assert sum(each["uses_tools"] for each in listed) == 16


@pytest.mark.parametrize(
    ("capability", "names"),
    [
        ("booking", "bookAppointment book create_job schedule-visit ScheduleService createBooking book_slot"),
        ("booking", "agendarCita crear_reserva"),
        ("reschedule", "rescheduleAppointment move_visit updateBooking reschedule"),
        ("cancel", "cancelAppointment cancel delete_job"),
        ("availability", "getAvailability open_slots checkAvailableAppointments find_open_times"),
        ("appointments", "getAppointments getUpcomingAppointments lookup_job job_status"),
        ("lookup", "findCustomer crm_search_client lookupCaller getCustomerByZip"),
        ("area", "checkZipCode lookupAustralianPostcode in_service_area"),
        (None, "getBookingInfo getJobTypeQuestions createCustomer updateCustomer cancelMembership sendText"),
        (None, "addJobNote confirmAppointment checkTransferWindow getCancellationPolicy scheduleReminder"),
    ],
)
def test_a_tool_is_known_by_its_name(capability, names):
    assert {name: capability_of(name, Tool()) for name in names.split()} == dict.fromkeys(names.split(), capability)


def test_a_tool_with_an_opaque_name_is_known_by_its_description():
    assert capability_of("st_v2_post", Tool(description="Books a visit. Check availability first.")) == "booking"
    assert capability_of("crm1", Tool(kind="read", description="Look up the customer who is calling.")) == "lookup"
