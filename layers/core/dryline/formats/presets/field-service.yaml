# The tools that field-service phone agents usually have. A team's own entries go on top of these.
tools:
  findCustomer: {kind: read, always_live: true}
  getAppointments: {kind: read, always_live: true}
  getUpcomingAppointments: {kind: read, always_live: true}
  getPastAppointments: {kind: read, always_live: true}
  getScheduledMaintenance: {kind: read, always_live: true}
  getBookingInfo: {kind: read, always_live: true}
  checkZipCode: {kind: read, always_live: true}
  lookupAustralianPostcode: {kind: read, always_live: true}
  getFeeInfo: {kind: read, always_live: true}
  getPromoInfo: {kind: read, always_live: true}
  getJobTypeQuestions: {kind: read, always_live: true}
  getAvailability: {kind: read}
  checkTransferWindow: {kind: read}
  transferCall: {kind: transfer}
  bookAppointment: {kind: write}
  rescheduleAppointment: {kind: write}
  cancelAppointment: {kind: write}
  confirmAppointment: {kind: write}
  createCustomer: {kind: write}
  updateCustomer: {kind: write}
  takeMessage: {kind: write}
